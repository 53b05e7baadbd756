"""A request that repeats its `Idempotency-Key` gets what the first one made."""

from functools import cache
from typing import Any, Protocol, TypeVar

from agentrun_web.refusals import invalid
from agentrun_web.storage.lookups import Lookup


class Keyed(Protocol):
    idempotency_key: Any
    request_digest: Any


Made = TypeVar("Made", bound=Keyed)


def made_before(new: Made) -> Made | None:
    if not new.idempotency_key:
        return None
    earlier: Made | None = _by_key(type(new)).first(new.idempotency_key)
    if earlier and earlier.request_digest != new.request_digest:
        message = "This Idempotency-Key has already been used with another request."
        raise invalid("", message, "IDEMPOTENCY_KEY_REUSED")
    return earlier


@cache
def _by_key(model: Any) -> Lookup[Any]:
    # The redundant condition lets the database use an index that leaves out empty keys.
    return Lookup(lambda: model.objects.exclude(idempotency_key=""), "idempotency_key")
