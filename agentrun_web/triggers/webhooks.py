"""Setting up webhooks, and the list of their recent deliveries."""

import re
import secrets
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.language.codec import pointer_step
from agentrun_web.language.issues import did_you_mean
from agentrun_web.refusals import NotFound, invalid
from agentrun_web.storage.writer import write
from agentrun_web.triggers import signatures
from agentrun_web.triggers.fields import fields_of, input_schema
from agentrun_web.triggers.keeping import one_line, sealed, store_trigger, unsealed
from agentrun_web.triggers.models import Delivery, Signing, Webhook

DELIVERIES_KEPT = 100
_DELIVERIES_LAST = timedelta(days=30)
_SETTINGS = [
    "signing",
    "signature_header",
    "sealed_secret",
    "signal_key",
    "mapping",
    "id_path",
    "allows_repeats",
]


def save_webhook(webhook: Webhook, mapping: dict[str, str], *, by: User, secret: str = "") -> None:
    """An empty `secret` keeps the one that it has."""
    require(by, Right.AUTHOR)
    webhook.name = one_line(webhook.name, "/name")
    webhook.signal_key = one_line(webhook.signal_key, "/signalKey", 500, is_needed=False)
    webhook.id_path = one_line(webhook.id_path, "/idPath", 200, is_needed=False).strip("{}")
    webhook.mapping = codec.encode(_checked_mapping(webhook, mapping)).decode()
    _set_signing(webhook, secret.strip())
    if webhook._state.adding:
        _give_address(webhook)
    facts = {"signing": webhook.signing, "secret_changed": bool(secret)}
    write(lambda: store_trigger(webhook, _SETTINGS, by, **facts))


def _checked_mapping(webhook: Webhook, mapping: dict[str, str]) -> dict[str, str]:
    known = (
        [] if webhook.signal_key else [f.path for f in fields_of(input_schema(webhook.workflow))]
    )
    for path, template in mapping.items():
        place = "/mapping" + pointer_step(path)
        one_line(template, place, 1000, is_needed=False)
        if not all(path.split(".")) or path.count(".") > 8 or (known and path not in known):
            raise invalid(place, f'There is no field "{path}".{did_you_mean(path, known)}')
    return {path: template.strip() for path, template in mapping.items() if template.strip()}


def _set_signing(webhook: Webhook, secret: str) -> None:
    header = webhook.signature_header.strip() if webhook.signing == Signing.HMAC else ""
    webhook.signature_header = header
    if webhook.signing == Signing.NONE:
        webhook.sealed_secret = ""
        return
    if webhook.signing == Signing.HMAC and not re.fullmatch(r"[A-Za-z0-9-]{1,100}", header):
        raise invalid("/signatureHeader", "Name the header, such as X-Hub-Signature-256.")
    if not (secret := secret or unsealed(webhook.sealed_secret)):
        raise invalid("/secret", "Enter the secret that the sender signs with.")
    if webhook.signing == Signing.STANDARD and not signatures.standard_key(secret):
        raise invalid("/secret", "A Standard Webhooks secret is whsec_ followed by Base64.")
    webhook.sealed_secret = sealed(one_line(secret, "/secret", 500))


def _give_address(webhook: Webhook) -> None:
    secret = secrets.token_urlsafe(32)
    webhook.address_digest, webhook.sealed_address = digest(secret), sealed(secret)


def renew_address(webhook: Webhook, *, by: User) -> None:
    """The old address stops working at once."""
    require(by, Right.AUTHOR)
    _give_address(webhook)

    def store() -> None:
        Webhook.objects.filter(pk=webhook.pk).update(
            address_digest=webhook.address_digest, sealed_address=webhook.sealed_address
        )
        log.record(by.username, "webhook.address_renewed", webhook.workflow.slug, name=webhook.name)

    write(store)


def address_of(webhook: Webhook, *, by: User) -> str | None:
    """Whoever knows it can start runs, so only those who may do that see it."""
    secret = may(by, Right.AUTHOR) and unsealed(webhook.sealed_address)
    return f"{settings.PUBLIC_URL}/api/v1/hooks/{secret}" if secret else None


def webhook_at(secret: str) -> Webhook:
    found = Webhook.objects.select_related("workflow", "owner")
    if webhook := found.filter(address_digest=digest(secret)).first():
        return webhook
    raise NotFound("There is no webhook at this address.")


def note_delivery(delivery: Delivery, seen_paths: list[str]) -> None:
    """Call it inside a write."""
    webhook = Webhook.objects.filter(pk=delivery.webhook_id)
    if not webhook.exists():
        return
    if seen_paths:
        webhook.update(seen_paths=codec.encode(seen_paths).decode())
    delivery.problem = delivery.problem.replace("\0", " ")[:1000]
    delivery.save(force_insert=True)
    own = Delivery.objects.filter(webhook_id=delivery.webhook_id)
    for too_old in own.order_by("-pk").values_list("pk", flat=True)[DELIVERIES_KEPT:][:1]:
        own.filter(pk__lte=too_old).delete()


def drop_old_deliveries() -> None:
    """The reason for a refusal may quote a value, and belongs to no run that could be erased."""
    old = Delivery.objects.filter(at__lt=timezone.now() - _DELIVERIES_LAST)
    if old.exists():
        write(old.delete)
