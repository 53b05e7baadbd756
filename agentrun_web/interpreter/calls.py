"""A call, with its retries and polling."""

import hashlib
import itertools

from agentrun_web.interpreter.requests import EffectRequest, Place
from agentrun_web.interpreter.scope import Scope, fitting
from agentrun_web.language import nodes as n
from agentrun_web.language.call_steps import Poll, Retry
from agentrun_web.language.checker.results import SHELL_RESULT
from agentrun_web.language.codec import Json, JsonObject, encode
from agentrun_web.language.failures import Failure, effect_failure
from agentrun_web.language.formulas import Circumstances
from agentrun_web.language.schemas import Validator
from agentrun_web.language.values import as_text

_SHELL = Validator(SHELL_RESULT)


async def run_call(scope: Scope, place: Place, node: n.Call, state: JsonObject) -> JsonObject:
    call = _Call(scope, place, node, state)
    return {node.as_: await (call.until_ready(node.poll) if node.poll else call.once(0, None))}


class _Call:
    def __init__(self, scope: Scope, place: Place, node: n.Call, state: JsonObject) -> None:
        self._scope, self._host, self._place, self._node = scope, scope.host, place, node
        self._produces: list[str] = []
        self._input: Json
        if isinstance(node, n.ShellCall):
            env = {name: as_text(scope.fill(one, state)) for name, one in (node.env or {}).items()}
            self._input = {"command": node.command} | ({} if node.env is None else {"env": env})
            self._produces = [as_text(one) for one in scope.fill(node.produces or [], state)]
            self._result = _SHELL
        else:
            written = node.args if isinstance(node, n.ToolCall) else node.input
            self._input = scope.fill(written or {}, state)
            self._result = scope.program.validator(node.out)

    async def once(self, poll_number: int, ends_at: float | None) -> Json:
        host, node, place = self._host, self._node, self._place
        asked = [host.run_id, place.execution_path, poll_number, self._input]
        key = hashlib.sha256(encode(asked)).hexdigest()
        attempt = 0
        while True:
            attempt += 1
            deadline_s = node.deadline_s
            if ends_at is not None:
                deadline_s = min(deadline_s, await self._time_left(ends_at, 0))
            request = EffectRequest(
                place=place,
                node=node,
                input=self._input,
                schema=self._result.schema,
                attempt=attempt,
                deadline_s=deadline_s,
                idempotency_key=key,
                produces=self._produces,
            )
            try:
                result = await host.run_effect(request)
            except Failure as failure:
                if not node.retry or not _is_retried(failure, node.retry, attempt):
                    raise
                await self._pause(node.retry.backoff_s * attempt, ends_at)
            else:
                return fitting(self._result, result, "The call's result")

    async def until_ready(self, poll: Poll) -> Json:
        program = self._scope.program
        ends_at = await self._host.now(self._place) + poll.deadline_s
        numbers = itertools.count()
        while True:
            result = await self.once(next(numbers), ends_at)
            given = Circumstances(self._host.run_id, await self._host.now(self._place))
            if self._scope.steering:  # a stand-in result would never become ready
                return result
            if poll.fail_when and program.compiled(poll.fail_when).calculate(result, given):
                message = "The result met the condition for giving up."
                raise Failure("effect_failed", message, item_failure=True)
            if program.compiled(poll.until).calculate(result, given):
                return result
            await self._pause(poll.interval_s, ends_at)

    async def _pause(self, seconds: float, ends_at: float | None) -> None:
        if ends_at is not None:
            await self._time_left(ends_at, seconds)
        if seconds:
            await self._host.sleep(self._place, seconds)

    async def _time_left(self, ends_at: float, needed: float) -> float:
        if (left := ends_at - await self._host.now(self._place)) <= needed:
            raise effect_failure("timeout", "The result was not ready in the time allowed.")
        return left


def _is_retried(failure: Failure, retry: Retry, attempt: int) -> bool:
    if attempt >= retry.attempts:
        return False
    if retry.on is None:
        return failure.failure_class is not None
    return failure.failure_class in retry.on or failure.code in retry.on
