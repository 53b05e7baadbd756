"""What an HTTP error means for a call, in words that say what to check."""

import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from agentrun_web.language.failures import Failure, effect_failure

MOST_REPLY_BYTES = 8 * 2**20

_ADVICE = {
    401: "did not accept the key or secret",
    403: "does not allow this with that key or secret",
    404: "has nothing at that address, or by that name",
    405: "does not take that method at that address",
    429: "asked us to slow down",
}


def status_failure(who: str, status: int, body: str, headers: Mapping[str, str]) -> Failure:
    meaning = _ADVICE.get(status, "had a fault of its own" if status >= 500 else "refused the call")
    message = f"{who} {meaning} (HTTP {status})" + (f": {body.strip()}" if body.strip() else ".")
    delay = _retry_after(headers.get("retry-after"))
    if status == 429:
        return effect_failure("http_429", message, retry_after_s=delay)
    if status >= 500:
        return effect_failure("http_5xx", message, may_have_acted=True, retry_after_s=delay)
    return refused(message)


def refused(message: str) -> Failure:
    """The call was turned down, or never made, so it did nothing."""
    return Failure("effect_failed", message, item_failure=True)


def unusable(message: str) -> Failure:
    """The call arrived, and what came back does not say how it went."""
    return Failure("output_invalid", message, item_failure=True, may_have_acted=True)


def too_large() -> Failure:
    return unusable(f"The reply is larger than {MOST_REPLY_BYTES // 2**20} MB.")


def _retry_after(header: str | None) -> float | None:
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
