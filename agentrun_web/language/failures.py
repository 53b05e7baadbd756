"""Why a step or a run failed, in a form that the journal can store and replay."""

from dataclasses import asdict, dataclass
from typing import Literal, Self, TypeAlias

from agentrun_web.language.codec import JsonObject

FailureClass: TypeAlias = Literal["timeout", "exit", "http_5xx", "http_429", "connection"]

_CODE_OF_CLASS: dict[FailureClass, str] = {
    "timeout": "effect_timeout",
    "exit": "effect_exit",
    "http_5xx": "effect_transport",
    "http_429": "effect_transport",
    "connection": "effect_transport",
}


@dataclass(eq=False)
class Failure(Exception):
    code: str
    message: str
    reason: str | None = None
    label: str | None = None
    path: str | None = None
    failure_class: FailureClass | None = None
    item_failure: bool = False
    """A collecting map or a `try` may handle it."""
    may_have_acted: bool = False
    """The call may have arrived, and no answer says what came of it."""
    retry_after_s: float | None = None
    within = ""
    """The labels of the child workflows that it has left on its way up, each with a slash."""

    def __str__(self) -> str:
        return self.message

    def to_json(self) -> JsonObject:
        fields = asdict(self).items()
        return {name: value for name, value in fields if value is not None and value is not False}

    def summary(self) -> JsonObject:
        """What a caller is told."""
        told = {
            name: getattr(self, name) for name in ("code", "message", "reason", "label", "path")
        }
        return {name: value for name, value in told.items() if value is not None}

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        return cls(**stored)


def state_error(reason: str, path: str, message: str, label: str | None = None) -> Failure:
    """A value that a step needs is missing or unfit. The interpreter fills in a missing label."""
    return Failure("state_invalid", message, reason, label, path, item_failure=True)


def effect_failure(
    failure_class: FailureClass,
    message: str,
    *,
    may_have_acted: bool = False,
    retry_after_s: float | None = None,
) -> Failure:
    """A failed call, of a class that a step's `retry` can name."""
    return Failure(
        _CODE_OF_CLASS[failure_class],
        message,
        failure_class=failure_class,
        item_failure=True,
        may_have_acted=may_have_acted,
        retry_after_s=retry_after_s,
    )


def as_failure(error: Exception) -> Failure:
    """An adapter's own exception says nothing of how far its call got."""
    if isinstance(error, Failure):
        return error
    message = (str(error) or type(error).__name__).encode(errors="replace").decode()
    return Failure("adapter_error", message, may_have_acted=True)
