"""Going through a document in the order of a run, holding the shape of the state.

Where ways part, each is followed with what its condition shows; where they meet, the shapes are
merged. A state of None means that no run gets here.
"""

from dataclasses import replace
from typing import Literal

from agentrun_web.language import nodes as n
from agentrun_web.language.checker import results
from agentrun_web.language.checker.conditions import (
    NEVER,
    check_confidence_tests,
    equal_or_not,
    filled,
    outcomes,
)
from agentrun_web.language.checker.fit import in_words, is_known, quoted
from agentrun_web.language.checker.lookup import lookup, narrow
from agentrun_web.language.checker.reading import (
    check_fit,
    check_instructions,
    read,
    read_list,
    value_shape,
)
from agentrun_web.language.checker.reviews import after_escalation
from agentrun_web.language.checker.shapes import (
    ANY,
    NULL,
    Shape,
    Slot,
    list_of,
    union,
    with_slots,
)
from agentrun_web.language.checker.steps import after_step, with_item
from agentrun_web.language.checker.survey import Spot, Survey
from agentrun_web.language.checker.writing import relying, write
from agentrun_web.language.codec import pointer_step
from agentrun_web.language.document import own_nodes
from agentrun_web.language.issues import did_you_mean, listed


def survey_document(survey: Survey, given: Shape | None = None) -> None:
    """`given` is the shape of a particular input, which may hold more than its schema says."""
    document = survey.document
    for _, node in own_nodes(document.root, ""):
        if isinstance(node, n.Escalate) and node.review:
            for path in node.review.editable or ():
                survey.editable[path.partition(".")[0]].add(path)
    declared = survey.catalog.shape(document.input.schema_id) if document.input else ANY
    state = with_slots(declared, {})
    for key, slot in given.fields.items() if given else ():
        state.fields[key] = replace(state.fields.get(key, slot), always=True)
    end = _walk(survey, f"{survey.pointer}/root", state, document.root)
    spot = Spot(survey, survey.pointer, document.name)
    spot.sees("output", _meet([end, *survey.stopped_with]) or state)
    if end:
        _check_output(spot, "output/path", end)
    check_confidence_tests(survey.confidence_tests)
    for review in survey.must_be_read:
        if review.source not in survey.read_from:
            message = "After a rejection the run goes on, but no later step reads the decision."
            review.refuse("review/on_reject", "NODE_FIELD_INVALID", message)


def _check_output(spot: Spot, field: str | None, state: Shape) -> None:
    output = spot.survey.document.output
    wanted = spot.survey.catalog.shape(output.schema_id)
    if output.path is not None:
        may_be_absent = wanted is ANY and not spot.survey.pointer
        manner: Literal["optional", "needed"] = "optional" if may_be_absent else "needed"
        state = read(spot, field or "output", state, output.path, manner).shape
    check_fit(spot, field or "output", state, wanted, "OUTPUT_MISFIT", "the workflow's result")


def _walk(survey: Survey, pointer: str, state: Shape, node: n.Node) -> Shape | None:
    if isinstance(node, n.Chain):
        return _chain(Spot(survey, pointer, ""), state, node)
    spot = Spot(survey, pointer, node.label)
    spot.sees("", state)
    for index, path in enumerate(getattr(node, "requires", None) or ()):
        read(spot, f"requires/{index}", state, path)
        state = narrow(state, path, filled) or state
    match node:
        case n.If():
            return _if(spot, state, node)
        case n.Escalate():
            return after_escalation(spot, state, node)
        case n.JudgedRoute() | n.ValueRoute():
            return _route(spot, state, node)
        case n.Map():
            return _map(spot, state, node)
        case n.Parallel():
            return _parallel(spot, state, node)
        case n.Loop():
            return _loop(spot, state, node)
        case n.Try():
            failed = write(spot, state, {node.as_: results.FAILURE})
            ends = [_into(spot, "body", state, node.body), _into(spot, "else", failed, node.else_)]
            return _meet(ends)
        case n.Workflow():
            return _child(spot, state, node)
        case n.Stop():
            _stop(spot, state, node)
            return None
    return after_step(spot, state, node)


def _into(spot: Spot, field: str, state: Shape, node: n.Node) -> Shape | None:
    return _walk(spot.survey, f"{spot.pointer}/{field}", state, node)


def _meet(ends: list[Shape | None]) -> Shape | None:
    reached = [end for end in ends if end]
    return union(reached) if reached else None


def _chain(spot: Spot, state: Shape, node: n.Chain) -> Shape | None:
    spot.sees("", state)
    stopped_at = None
    for index, step in enumerate(node.steps):
        if stopped_at == index - 1:
            message = "This step never runs: the workflow always finishes before it."
            Spot(spot.survey, f"{spot.pointer}/steps/{index}", "").warn(
                None, "UNREACHABLE", message
            )
        after = _into(spot, f"steps/{index}", state, step)
        if after is None and stopped_at is None:
            stopped_at = index
        state = after or state
    spot.sees(f"steps/{len(node.steps)}", state)
    return state if stopped_at is None else None


def _if(spot: Spot, state: Shape, node: n.If) -> Shape | None:
    yes, no = (relying(spot, way) for way in outcomes(spot, "when", state, node.when))
    spot.sees("else", no)
    then = _into(spot, "then", yes, node.then)
    return _meet([then, _into(spot, "else", no, node.else_) if node.else_ else no])


def _route(spot: Spot, state: Shape, node: n.JudgedRoute | n.ValueRoute) -> Shape | None:
    if isinstance(node, n.JudgedRoute):
        value_shape(spot, "state", state, node.state)
        check_instructions(spot, "instructions", state, node.instructions)
    else:
        _check_route_value(spot, state, node)
        state = relying(spot, state)
    ends, records = [], results.route_records(node)
    for name, branch in node.branches.items():
        start = state
        if isinstance(node, n.ValueRoute) and name != node.otherwise:
            start = equal_or_not(state, node.value_path, [name])[0] or state
        field = f"branches{pointer_step(name)}/body"
        ends.append(_into(spot, field, write(spot, start, records), branch.body))
    return _meet(ends) if ends else state


def _check_route_value(spot: Spot, state: Shape, node: n.ValueRoute) -> None:
    path, has_fallback = node.value_path, node.otherwise is not None
    shape = read(spot, "valuePath", state, path, "optional" if has_fallback else "needed").shape
    spot.survey.tested.add(path)
    if is_known(shape) and shape.kinds != {"string"}:
        problem = f"is {in_words(shape)}" if "string" not in shape.kinds else "may be empty"
        message = f'Only text can name a branch, but "{path}" {problem}.'
        spot.warn("valuePath", "TYPE_MISMATCH", message)
    elif shape.choices:
        for name in node.branches:
            if name not in shape.choices and name != node.otherwise:
                hint = did_you_mean(name, map(str, shape.choices))
                message = f'This branch is never taken: "{path}" cannot be "{name}".{hint}'
                spot.warn(f"branches{pointer_step(name)}", NEVER, message)
        unhandled = [quoted(choice) for choice in shape.choices if choice not in node.branches]
        if unhandled and not has_fallback:
            message = f'The run fails if "{path}" is {listed(unhandled)}: there is no such branch.'
            spot.warn("branches", "BRANCH_MISSING", message)


def _map(spot: Spot, state: Shape, node: n.Map) -> Shape:
    items = read_list(spot, state, node.items_path)
    start = with_item(spot, state, items)
    result = end = _into(spot, "body", start, node.body) or start
    spot.sees("resultPath", end)
    if node.result_path is not None:
        result = read(spot, "resultPath", end, node.result_path).shape
    elif key := getattr(node.body, "as_", None):
        own = lookup(end, key) if "." not in key else None
        result = ANY if own is None else own.shape if own.presence == "always" else ANY
    if node.on_item_failure == "stop":
        return write(spot, state, {node.as_: list_of(result, items.min_items)})
    collected = list_of(union([result, NULL]), items.min_items)
    return write(spot, state, {node.as_: collected, node.failed_as or "": results.ITEM_FAILURES})


def _parallel(spot: Spot, state: Shape, node: n.Parallel) -> Shape:
    written: dict[str, Slot] = {}
    for index, branch in enumerate(node.branches):
        end = _into(spot, f"branches/{index}", state, branch) or state
        changed = {key for key, _ in end.fields.items() ^ state.fields.items()}
        for key in filter(changed.__contains__, end.fields):
            # A branch that only tested a value does not undo another's write.
            was, slot = state.fields.get(key), end.fields[key]
            if key not in written or slot.sources != (was.sources if was else ()):
                written[key] = slot
    return with_slots(state, written)


def _loop(spot: Spot, state: Shape, node: n.Loop) -> Shape | None:
    survey = spot.survey
    if not survey.rehearsing:
        # A turn starts from what earlier turns left. A second rehearsal follows a value that is
        # handed on from turn to turn.
        survey.rehearsing = True
        for _ in range(min(node.max_iters - 1, 2)):
            before, end = state, _into(spot, "body", state, node.body)
            state = union([state, outcomes(spot, "until", end, node.until)[1]]) if end else state
            if before.fields.items() <= state.fields.items():
                break
        survey.rehearsing = False
    end = _into(spot, "body", state, node.body)
    spot.sees("until", end or state)
    outcomes(spot, "until", end or state, node.until)
    return end and relying(spot, end)


def _child(spot: Spot, state: Shape, node: n.Workflow) -> Shape:
    survey, child = spot.survey, node.workflow
    given, out = value_shape(spot, "input", state, node.input), survey.catalog.shape(node.out)
    catalog = survey.catalog.of_child(child)
    if child.input:
        wanted, whose = catalog.shape(child.input.schema_id), f'the input for "{child.name}"'
        check_fit(spot, "input", given, wanted, "CHILD_INPUT", whose, node.input)
    gives = catalog.shape(child.output.schema_id)
    check_fit(spot, "out", gives, out, "OUTPUT_MISFIT", f'the result of "{child.name}"')
    if not survey.rehearsing:
        pointer = f"{spot.pointer}/workflow"
        inner = Survey(child, pointer, catalog, survey.findings, survey.tools, survey.probe)
        survey_document(inner, value_shape(spot, "input", state, node.input, exact=False))
    return write(spot, state, {node.as_: out if out.fields or out.items or gives is ANY else gives})


def _stop(spot: Spot, state: Shape, node: n.Stop) -> None:
    if not node.has_output:
        spot.survey.stopped_with.append(state)
        _check_output(spot, None, state)
        return
    wanted = spot.survey.catalog.shape(spot.survey.document.output.schema_id)
    given = value_shape(spot, "output", state, node.output)
    check_fit(spot, "output", given, wanted, "OUTPUT_MISFIT", "the workflow's result", node.output)
