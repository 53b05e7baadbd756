"""A tool of any kind, with the checks that every call passes on its way out and back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.statuses import unusable
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.schemas import Validator

Safety: TypeAlias = Literal["read_only", "repeatable", "acts"]
Send: TypeAlias = Callable[[Json, str], Awaitable[Json]]
"""Takes the arguments and an idempotency key, and returns JSON that has passed the codec."""


@dataclass(kw_only=True)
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

    @cached_property
    def _arguments(self) -> Validator:
        return Validator(self.args_schema)

    @cached_property
    def _result(self) -> Validator:
        return Validator(self.result_schema)

    def slot(self) -> Limiter:
        return self.limiter

    def check_arguments(self, args: Json) -> None:
        if unfit := self._arguments.misfits(args):
            message = f'The arguments do not fit the tool "{self.name}": {unfit[0]}'
            raise Failure("effect_args_invalid", message, item_failure=True)

    async def call(self, args: Json, idempotency_key: str) -> Json:
        self.check_arguments(args)
        try:
            result = self.redactor.value(await self.send(args, idempotency_key))
        except Exception as error:
            failure = self.redactor.failure(error)
        else:
            if unfit := self._result.misfits(result):
                raise unusable(f'The result of "{self.name}" does not fit its schema: {unfit[0]}')
            return result
        if failure.retry_after_s:
            self.limiter.pause(failure.retry_after_s)
        # Raised out here so that it keeps no link to the original, which may hold a secret.
        raise failure
