"""A request that repeats its `Idempotency-Key` gets what the first one made."""

from typing import Any, Protocol, TypeVar

from agentrun_web.refusals import invalid


class Keyed(Protocol):
    idempotency_key: Any
    request_digest: Any


Made = TypeVar("Made", bound=Keyed)


def made_before(new: Made) -> Made | None:
    if not new.idempotency_key:
        return None
    model: Any = type(new)
    same_key = model.objects.filter(idempotency_key=new.idempotency_key)
    # The redundant condition lets the database use an index that leaves out empty keys.
    earlier: Made | None = same_key.exclude(idempotency_key="").first()
    if earlier and earlier.request_digest != new.request_digest:
        message = "This Idempotency-Key has already been used with another request."
        raise invalid("", message, "IDEMPOTENCY_KEY_REUSED")
    return earlier
