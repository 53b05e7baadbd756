"""The tree walk. State is never changed in place, so branches share it without copying."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from agentrun_web.interpreter import agents, calls, conditions, judging, plain_steps
from agentrun_web.interpreter.escalating import run_escalate
from agentrun_web.interpreter.host import Ending, Escalated, Host, Rejected
from agentrun_web.interpreter.lanes import fan_out
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import MapItem, Place
from agentrun_web.interpreter.scope import Scope, Steering, fitting, list_at
from agentrun_web.language import nodes as n
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.explaining import path_in_words, value_in_words
from agentrun_web.language.failures import Failure, state_error
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.values import is_concrete, same

__all__ = ["Completed", "Program", "run"]

Handler = Callable[[Scope, Place, Any, JsonObject], Awaitable[JsonObject]]

MOST_MAP_ITEMS = 100_000
_LONGEST_MESSAGE = 300
_NOT_CONSTRAINTS = {"title", "description", "$comment", "$schema", "$id", "definitions"}


@dataclass(slots=True)
class Completed:
    state: JsonObject
    output: Json = ABSENT
    outcome: str | None = None


@dataclass(eq=False)
class _Stopped(Ending):
    completed: Completed


async def run(
    program: Program, run_input: Json, host: Host, steering: Steering | None = None
) -> Completed:
    if unfit := program.input_misfits(run_input):
        raise Failure("input_invalid", f"The input does not fit. {unfit[0]}")
    for name in program.sop_sections:
        agents.sop_section(host.sop, name)
    return await _document(Scope(host, program, steering), "/root", run_input)


async def _document(scope: Scope, path: str, state: JsonObject) -> Completed:
    document = scope.program.document
    try:
        completed = Completed(await _visit(scope, path, document.root, state))
    except _Stopped as stopped:
        completed = stopped.completed
    if completed.output is ABSENT:
        completed.output = resolve(completed.state, document.output.path or "")
    _check_output(scope, document.output.schema_id, completed.output, "The workflow's result")
    return completed


def _check_output(scope: Scope, schema_id: str, output: Json, what: str) -> None:
    validator = scope.program.validator(schema_id)
    if output is not ABSENT:
        fitting(validator, output, what)
    elif validator.schema.keys() - _NOT_CONSTRAINTS:
        raise Failure("output_invalid", f"{what} is missing.", item_failure=True)


async def _visit(scope: Scope, path: str, node: n.Node, state: JsonObject) -> JsonObject:
    host = scope.host
    if path in host.detours:
        state = host.detours[path](state)
    if isinstance(node, n.Chain):
        for index, step in enumerate(node.steps):
            state = await _visit(scope, f"{path}/steps/{index}", step, state)
        return state
    place = Place(scope.prefix + node.label, path, scope.item)
    try:
        await host.admit(place)
        if handler := _FLOW.get(type(node)):
            return await handler(scope, place, node, state)
        return state | await _step(scope, place, node, state)
    except Failure as failure:
        if failure.label is None:
            failure.label = node.label
        raise


async def _step(scope: Scope, place: Place, node: n.Node, state: JsonObject) -> JsonObject:
    emit = scope.host.emit
    emit("node.start", place, {"kind": node.node})
    try:
        _check_requires(node, state)
        patch = await _STEPS[type(node)](scope, place, node, state)
    except Failure as failure:
        emit("node.end", place, {"status": "failed", "error": failure.summary()})
        raise
    except (Escalated, Rejected):
        emit("node.end", place, {"status": "escalated"})
        raise
    except _Stopped:
        emit("node.end", place, {"status": "ok"})
        raise
    # Other steps' results are in their own events.
    is_told = isinstance(node, _TELL_THEIR_RESULT) and node.as_ in patch
    emit(
        "node.end",
        place,
        {"status": "ok", "output": next(iter(patch.values()))} if is_told else _OK,
    )
    return patch


def _check_requires(node: n.Node, state: JsonObject) -> None:
    for path in getattr(node, "requires", None) or ():
        if not is_concrete(resolve(state, path)):
            raise state_error(
                "required_nonempty", path, f'This step needs "{path}", which is missing or blank.'
            )


async def _stop(scope: Scope, place: Place, node: n.Stop, state: JsonObject) -> JsonObject:
    output = scope.fill(node.output, state) if node.has_output else ABSENT
    raise _Stopped(Completed(state, output, node.outcome))


async def _child(scope: Scope, place: Place, node: n.Workflow, state: JsonObject) -> JsonObject:
    program, given = scope.program.child(node), scope.fill(node.input, state)
    if unfit := program.input_misfits(given):
        message = f'The input for "{program.document.name}" does not fit. {unfit[0]}'
        raise Failure("output_invalid", message, item_failure=True)
    inner = replace(scope, program=program, prefix=f"{place.label}/")
    try:
        output = (await _document(inner, f"{place.execution_path}/workflow/root", given)).output
    except Escalated as escalated:
        raise Escalated(replace(escalated.escalation, state=state)) from None
    except Failure as failure:
        if failure.label is not None:
            failure.within = f"{node.label}/{failure.within}"
        raise
    _check_output(scope, node.out, output, f'The result of "{program.document.name}"')
    return {} if output is ABSENT else {node.as_: output}


async def _if(scope: Scope, place: Place, node: n.If, state: JsonObject) -> JsonObject:
    held, reason = await conditions.test(scope, place, node.when, state)
    taken = scope.steered(place, "then" if held else "else")
    scope.host.emit("if.evaluated", place, {"taken": taken})
    if (body := node.then if taken == "then" else node.else_) is None:
        return state
    inner = replace(scope, reasons=(*scope.reasons, reason))
    return await _visit(inner, f"{place.execution_path}/{taken}", body, state)


async def _route(
    scope: Scope, place: Place, node: n.JudgedRoute | n.ValueRoute, state: JsonObject
) -> JsonObject:
    _check_requires(node, state)
    patch = {}
    if isinstance(node, n.ValueRoute):
        record = _named_branch(node, state, scope.steered(place, ""))
        why = f"{path_in_words(node.value_path)} is {value_in_words(record['value'])}"
    else:
        record, said = await judging.choose_branch(scope, place, node, state)
        patch, chosen = {f"{node.as_}$answers": said}, value_in_words(record["branch"])
        why = f"the judge chose {chosen}, with confidence {said['min_confidence']:.2f}"
        why += f", needed {node.unsure.gte:.2f}" if node.unsure and record["unsure"] else ""
        record["taken"] = scope.steered(place, record["taken"])
    scope.host.emit("route.chosen", place, {"value": record})
    if node.as_:
        state = state | {node.as_: record} | patch
    reason = {"step": place.label, "text": why, "holds": True}
    inner = replace(scope, reasons=(*scope.reasons, reason.copy))
    taken = pointer_step(record["taken"]).replace("\0", "\ufffd")  # paths are stored as text
    path = f"{place.execution_path}/branches{taken}/body"
    return await _visit(inner, path, node.branches[record["taken"]].body, state)


def _named_branch(node: n.ValueRoute, state: JsonObject, steered: str) -> JsonObject:
    path = node.value_path
    value = steered or resolve(state, path)
    if value is not ABSENT and not isinstance(value, str):
        raise state_error(
            "route_type", path, f'Only text can name a branch, and "{path}" is not text.'
        )
    if value in node.branches:
        return {"value": value, "taken": value, "fallback": False}
    if node.otherwise is not None:
        return {
            "value": None if value is ABSENT else value,
            "taken": node.otherwise,
            "fallback": True,
        }
    if value is ABSENT:
        raise state_error("route_missing", path, f'"{path}" should name a branch, but is missing.')
    raise state_error("route_unknown", path, f"There is no branch for {value_in_words(value)}.")


async def _try(scope: Scope, place: Place, node: n.Try, state: JsonObject) -> JsonObject:
    try:
        if scope.steered(place, "body") == "else":
            raise Failure(
                "effect_failed", "A stand-in failure.", label=node.label, item_failure=True
            )
        return await _visit(scope, f"{place.execution_path}/body", node.body, state)
    except Failure as failure:
        if not failure.item_failure:
            raise
        caught = _described(failure)
    scope.host.emit("try.caught", place, caught)
    reason = {
        "step": place.label,
        "text": f"“{caught['label']}” failed: {caught['message']}",
        "holds": True,
    }
    inner = replace(scope, reasons=(*scope.reasons, reason.copy))
    return await _visit(
        inner, f"{place.execution_path}/else", node.else_, state | {node.as_: caught}
    )


def _described(failure: Failure) -> JsonObject:
    cut = failure.message.encode("utf-16-le")[: 2 * _LONGEST_MESSAGE].decode("utf-16-le", "ignore")
    return {"label": f"{failure.within}{failure.label}", "code": failure.code, "message": cut}


async def _loop(scope: Scope, place: Place, node: n.Loop, state: JsonObject) -> JsonObject:
    turns, held = 0, False
    while not held and turns < node.max_iters:
        turn = Place(place.label, f"{place.execution_path}/iterations/{turns}", place.item)
        state = await _visit(scope, f"{turn.execution_path}/body", node.body, state)
        held, _ = await conditions.test(scope, turn, node.until, state)
        turns += 1
    reason = "condition_met" if held else "bound_reached"
    scope.host.emit("loop.exited", place, {"reason": reason, "iterations": turns})
    return state


async def _map(scope: Scope, place: Place, node: n.Map, state: JsonObject) -> JsonObject:
    items, failures = list_at(state, node.items_path), {}
    if len(items) > MOST_MAP_ITEMS:
        message = f"The list has {len(items):,} items, and a map takes {MOST_MAP_ITEMS:,} at most."
        raise Failure("limit_exceeded", message)

    async def one(index: int) -> Json:
        inner = Scope(
            scope.host,
            scope.program,
            scope.steering,
            scope.prefix,
            MapItem(place.label, index),
            scope.reasons,
        )
        path = f"{place.execution_path}/items/{index}/body"
        try:
            end = await _visit(
                inner, path, node.body, state | {"item": items[index], "item_index": index}
            )
            return _item_result(node, end, index)
        except Failure as failure:
            if not (node.failed_as and failure.item_failure):
                raise
            failures[index] = {"item_index": index} | _described(failure)
            return None

    scope.host.emit("map.started", place, {"count": len(items)})
    patch = {node.as_: await fan_out(scope.host, place, len(items), node.max_concurrency, one)}
    scope.host.emit("map.finished", place, {"count": len(items), "failed": len(failures)})
    if node.failed_as:
        patch[node.failed_as] = [failures[index] for index in sorted(failures)]
    return state | patch


def _item_result(node: n.Map, end: JsonObject, index: int) -> Json:
    if node.result_path is None:
        key = getattr(node.body, "as_", None)
        return end.get(key) if key else end
    if (result := resolve(end, node.result_path)) is ABSENT:
        message = (
            f'map node "{node.label}": resultPath "{node.result_path}" is missing from item {index}'
        )
        raise state_error("missing_map_result", node.result_path, message, node.label)
    return result


async def _parallel(scope: Scope, place: Place, node: n.Parallel, state: JsonObject) -> JsonObject:
    def branch(index: int) -> Awaitable[JsonObject]:
        return _visit(
            scope, f"{place.execution_path}/branches/{index}", node.branches[index], state
        )

    count, writes = len(node.branches), dict[str, Json]()
    scope.host.emit("parallel.started", place, {"count": count})
    for end in await fan_out(scope.host, place, count, count, branch):
        for key, value in end.items():
            if not same(value, state.get(key, ABSENT)):
                if key in writes:
                    raise state_error(
                        "parallel_write_conflict", key, f'Two branches both saved "{key}".'
                    )
                writes[key] = value
    scope.host.emit("parallel.finished", place, {"count": count})
    return state | writes


_OK = {"status": "ok"}
_TELL_THEIR_RESULT = (n.Set, n.Compute, n.Pick, n.Sift, n.Wait, n.Workflow)

_FLOW: dict[type, Handler] = {
    n.If: _if,
    n.JudgedRoute: _route,
    n.ValueRoute: _route,
    n.Try: _try,
    n.Loop: _loop,
    n.Map: _map,
    n.Parallel: _parallel,
    n.Escalate: run_escalate,
}
"""These return the whole state."""

_STEPS: dict[type, Handler] = {
    **dict.fromkeys((n.ToolCall, n.ExecutorCall, n.ShellCall), calls.run_call),
    **dict.fromkeys((n.Agent, n.Decide, n.Extract), agents.run_structured),
    **dict.fromkeys((n.Report, n.ProseArtifact), agents.run_report),
    n.Judge: judging.run_judge,
    n.Pick: judging.run_pick,
    n.Sift: judging.run_sift,
    n.Code: plain_steps.run_code,
    n.Set: plain_steps.run_set,
    n.Compute: plain_steps.run_compute,
    n.Wait: plain_steps.run_wait,
    n.FileArtifact: plain_steps.run_artifact,
    n.Workflow: _child,
    n.Stop: _stop,
}
"""These return what they write, between a `node.start` and a `node.end`."""
