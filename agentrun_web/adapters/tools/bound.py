"""A tool of any kind, with the checks that every call passes on its way out and back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.statuses import unusable
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.schemas import misfits

Safety: TypeAlias = Literal["read_only", "repeatable", "acts"]
Send: TypeAlias = Callable[[Json, str], Awaitable[Json]]
"""Takes the arguments and an idempotency key, and returns JSON that has passed the codec."""


@dataclass(slots=True, kw_only=True)
class BoundTool:
    name: str
    description: str
    revision: int
    safety: Safety
    needs_approval: bool
    approval_queue: str | None = None
    args_schema: JsonObject
    result_schema: JsonObject
    send: Send
    limiter: Limiter
    redactor: Redactor

    def slot(self) -> Limiter:
        return self.limiter

    def check_arguments(self, args: Json) -> None:
        if problem := first_misfit(self.args_schema, args):
            message = f'The arguments do not fit the tool "{self.name}": {problem}'
            raise Failure("effect_args_invalid", message, item_failure=True)

    async def call(self, args: Json, idempotency_key: str) -> Json:
        self.check_arguments(args)
        try:
            result = self.redactor.value(await self.send(args, idempotency_key))
        except Exception as error:
            failure = self.redactor.failure(error)
        else:
            if problem := first_misfit(self.result_schema, result):
                raise unusable(f'The result of "{self.name}" does not fit its schema: {problem}')
            return result
        if failure.retry_after_s:
            self.limiter.pause(failure.retry_after_s)
        # Raised out here so that it keeps no link to the original, which may hold a secret.
        raise failure


def first_misfit(schema: JsonObject, value: Json) -> str | None:
    if not schema or not (found := misfits(schema, value)):
        return None
    return f"{found[0].pointer}: {found[0].message}" if found[0].pointer else found[0].message
