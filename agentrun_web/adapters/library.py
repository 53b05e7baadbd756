"""The Python API: a program brings its own adapters, and needs no database."""

import asyncio
import copy
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from agentrun_web.adapters.fixtures import Fixtures
from agentrun_web.adapters.local import Adapter, LocalHost, Result
from agentrun_web.adapters.sandbox import parse_code
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import EffectRequest, JudgeRequest, NodeRequest
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.document import parse_document
from agentrun_web.language.failures import Failure
from agentrun_web.language.issues import Issue, Report
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.validation import validate

R = TypeVar("R", EffectRequest, NodeRequest, JudgeRequest)


class WorkflowInvalid(Failure):
    def __init__(self, issues: list[Issue]) -> None:
        super().__init__(
            "workflow_invalid", f"{issues[0].path or 'The workflow'}: {issues[0].message}"
        )
        self.issues = issues


def validate_workflow(document: Json, input: Json = ABSENT) -> Report:
    return validate(document, input=input, parse_code=parse_code)


def prepare(document: Json, run_input: Json, *, trusted: bool = True) -> Program:
    """Raises `WorkflowInvalid`, or the failure `input_invalid`."""
    try:
        codec.check(run_input)
    except JsonError as error:
        raise Failure("input_invalid", f"The input is not JSON. {error}") from None
    try:
        text = codec.encode(codec.check(document))
    except JsonError as error:
        raise WorkflowInvalid([Issue("", "DOCUMENT_INVALID", str(error))]) from None
    program = _program(text, trusted)
    if unfit := program.input_misfits(run_input):
        raise Failure("input_invalid", f"The input does not fit. {unfit[0]}")
    if issues := program.unreachable_reads(frozenset(run_input)):
        raise WorkflowInvalid(issues)
    return program


@lru_cache(maxsize=64)
def _program(text: bytes, trusted: bool) -> Program:
    document = codec.decode(text)
    if issues := validate(document, parse_code=parse_code, trusted=trusted).issues:
        raise WorkflowInvalid(issues)
    return Program(parse_document(document))


async def run_workflow(
    document: Json,
    input: Json,
    *,
    run_effect: Callable[[EffectRequest], Any] | None = None,
    run_node: Callable[[NodeRequest], Any] | None = None,
    run_judge: Callable[[JudgeRequest], Any] | None = None,
    fixtures: JsonObject | None = None,
    sop: str = "",
    on_event: Callable[[JsonObject], object] | None = None,
) -> Result:
    """Returns a complete or an escalated run, and raises `Failure` for any other.

    An adapter may be async or blocking. Without `run_effect`, shell steps run in this process.
    """
    host = LocalHost(
        effect=_adapter(run_effect),
        node=_adapter(run_node),
        judge=_adapter(run_judge),
        fixtures=None if fixtures is None else Fixtures(fixtures),
        sop=sop,
        on_event=on_event,
    )
    result = await host.run(prepare(document, input), copy.deepcopy(input))
    if result.error:
        raise result.error
    return result


def run_workflow_sync(document: Json, input: Json, **options: Any) -> Result:
    """`run_workflow` for a program with no event loop."""
    return asyncio.run(run_workflow(document, input, **options))


def _adapter(function: Callable[[R], Any] | None) -> Adapter[R] | None:
    async def call(request: R) -> Json:
        assert function
        # Copies both ways, since branches share the state and the caller may change what it holds.
        own = {name: getattr(request, name, None) for name in ("input", "state", "questions")}
        request = replace(request, **{k: copy.deepcopy(v) for k, v in own.items() if v is not None})
        is_async = inspect.iscoroutinefunction(function)
        answer = function(request) if is_async else await _on_a_thread(function, request)
        return copy.deepcopy(await answer if inspect.isawaitable(answer) else answer)

    return call if function else None


async def _on_a_thread(function: Callable[[R], Any], request: R) -> Any:
    """A thread cannot be stopped, so a cancelled call counts as running until it returns."""
    work = asyncio.ensure_future(asyncio.to_thread(function, request))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        if isinstance(request, EffectRequest):
            return await work
        raise
