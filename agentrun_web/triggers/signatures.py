"""Signing callbacks as Standard Webhooks, and checking the signatures that senders use."""

import base64
import binascii
import hmac
import secrets
import time
from collections.abc import Mapping

from agentrun_web.refusals import Refusal
from agentrun_web.triggers.models import Signing

TOLERANCE_S = 300
_PREFIX = "whsec_"


class Unsigned(Refusal):
    status = 401
    title = "The signature does not check"


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def standard_key(secret: str) -> bytes:
    """Empty if this is no Standard Webhooks secret."""
    encoded = secret.removeprefix(_PREFIX)
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        return b""


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    stamp = str(int(time.time()))
    signature = _standard(secret, message_id, stamp, body)
    return {"webhook-id": message_id, "webhook-timestamp": stamp, "webhook-signature": signature}


def _standard(secret: str, message_id: str, stamp: str, body: bytes) -> str:
    digest = hmac.digest(standard_key(secret), f"{message_id}.{stamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def check(signing: str, secret: str, header: str, headers: Mapping[str, str], body: bytes) -> None:
    def sent(name: str) -> str:
        if not headers.get(name):
            raise Unsigned(f"The header {name} is missing.")
        return headers[name].strip()

    stamp = None
    if signing == Signing.STANDARD:
        family = "svix" if "svix-id" in headers and "webhook-id" not in headers else "webhook"
        stamp, given = sent(f"{family}-timestamp"), sent(f"{family}-signature").split()
        right = [_standard(secret, sent(f"{family}-id"), stamp, body)]
    elif signing == Signing.STRIPE:
        pairs = [part.strip().partition("=") for part in sent("Stripe-Signature").split(",")]
        stamp = next((value for name, _, value in pairs if name == "t"), "")
        given = [value for name, _, value in pairs if name == "v1"]
        right = [hmac.digest(secret.encode(), f"{stamp}.".encode() + body, "sha256").hex()]
    else:
        digest = hmac.digest(secret.encode(), body, "sha256")
        given = [sent(header).removeprefix("sha256=")]
        right = [digest.hex(), digest.hex().upper(), base64.b64encode(digest).decode()]
    if not any(hmac.compare_digest(a.encode(), b.encode()) for a in given for b in right):
        raise Unsigned("The signature does not match. Check that both sides have the same secret.")
    if stamp is not None and not _is_recent(stamp):
        raise Unsigned(f"The signature's time is over {TOLERANCE_S // 60} minutes from ours.")


def _is_recent(stamp: str) -> bool:
    return stamp.isdecimal() and len(stamp) < 12 and abs(time.time() - int(stamp)) <= TOLERANCE_S
