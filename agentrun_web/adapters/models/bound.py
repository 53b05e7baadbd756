"""A model of any kind, behind its connection's limits, with secrets removed from its replies."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agentrun_web.adapters.clients import preload
from agentrun_web.adapters.limits import LONGEST_PAUSE_S, Limiter
from agentrun_web.adapters.models.conversation import Conversation
from agentrun_web.adapters.models.spec import ModelSpec, model_failure
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.interpreter.requests import JudgeRequest
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonError, JsonObject
from agentrun_web.language.failures import Failure, effect_failure

JUDGE_TIMEOUT_S = 120.0
TURN_TIMEOUT_S = 600.0
_HERE = __name__.rpartition(".")[0]
_BACKOFF_S = (0.5, 2.0)


@dataclass(slots=True)
class BoundModel:
    spec: ModelSpec
    limiter: Limiter
    redactor: Redactor
    refusal: str | None = None
    """Why it must not be asked. The step records that as its failure."""
    is_patient: bool = True

    def slot(self) -> Limiter:
        return self.limiter

    async def ask(self, request: JudgeRequest) -> JsonObject:
        if request.evidence == "required":
            raise model_failure(f"{self.spec.who} gives no evidence, and this step requires it.")
        if self.spec.kind == "system_one":
            await preload(f"{_HERE}.system_one")
            from agentrun_web.adapters.models.system_one import ask
        else:
            await preload(f"{_HERE}.chat_judge")
            from agentrun_web.adapters.models.chat_judge import ask
        seconds = request.timeout_ms / 1000 if request.timeout_ms else JUDGE_TIMEOUT_S
        return await self._persistently(lambda: ask(self.spec, request), seconds)

    async def converse(self, conversation: Conversation) -> JsonObject:
        if self.spec.kind in ("http_agent", "python_agent"):
            await preload(f"{_HERE}.own_agent")
            from agentrun_web.adapters.models.own_agent import reply_to
        else:
            await preload(f"{_HERE}.chat_agent")
            from agentrun_web.adapters.models.chat_agent import reply_to
        return await self._persistently(lambda: reply_to(self.spec, conversation), TURN_TIMEOUT_S)

    async def _persistently(
        self, send: Callable[[], Awaitable[JsonObject]], seconds: float
    ) -> JsonObject:
        """A model cannot act, so a busy one is waited for and a faulty one is asked again."""
        if self.refusal:
            raise Failure("model_not_granted", self.refusal)
        give_up_at = time.monotonic() + LONGEST_PAUSE_S
        backoffs, times_busy = iter(_BACKOFF_S), 0
        while isinstance(outcome := await self._once(send, seconds), Failure):
            if not self.is_patient:
                raise outcome
            if outcome.failure_class == "http_429" and time.monotonic() < give_up_at:
                self.limiter.pause(outcome.retry_after_s or min(2.0**times_busy, 30))
                times_busy = min(times_busy + 1, 5)
            elif outcome.failure_class in ("http_5xx", "connection") and (
                wait := next(backoffs, 0)
            ):
                if outcome.retry_after_s:
                    self.limiter.pause(outcome.retry_after_s)
                await asyncio.sleep(wait)
            else:
                raise outcome
            await self.limiter.pace()
        return outcome

    async def _once(
        self, send: Callable[[], Awaitable[JsonObject]], seconds: float
    ) -> JsonObject | Failure:
        try:
            async with asyncio.timeout(seconds):
                reply: JsonObject = self.redactor.value(codec.check(await send()))
                return reply
        except TimeoutError:
            return effect_failure("timeout", f"{self.spec.who} took over {seconds:g} seconds.")
        except JsonError as error:
            return self.redactor.failure(model_failure(f"{self.spec.who} sent this: {error}"))
        except Exception as error:
            failure = self.redactor.failure(error)
            failure.may_have_acted = False
            if failure.code == "effect_failed":
                failure.code = "model_error"
            return failure
