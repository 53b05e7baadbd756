"""The state after each kind of step that holds no other."""

from typing import TypeAlias, assert_never

from agentrun_web.language import nodes as n
from agentrun_web.language.checker import results
from agentrun_web.language.checker.conditions import outcomes
from agentrun_web.language.checker.formulas import formula_shape
from agentrun_web.language.checker.reading import (
    check_fit,
    check_instructions,
    read_list,
    text,
    value_shape,
)
from agentrun_web.language.checker.schema_shapes import shape_of
from agentrun_web.language.checker.shapes import (
    ANY,
    TEXT,
    TRUSTED,
    WHOLE,
    Shape,
    item_of,
    loosened,
)
from agentrun_web.language.checker.survey import Spot
from agentrun_web.language.checker.writing import write
from agentrun_web.language.issues import did_you_mean

Structured: TypeAlias = n.Agent | n.Decide | n.Extract
Leaf: TypeAlias = (
    Structured | n.Report | n.ProseArtifact | n.FileArtifact | n.Judge | n.Pick | n.Sift | n.Call
    | n.Code | n.Set | n.Compute | n.Wait
)  # fmt: skip


def after_step(spot: Spot, state: Shape, node: Leaf) -> Shape:
    written = _written(spot, state, node)
    return write(spot, state, written, derived=isinstance(node, n.Set | n.Compute))


def _written(spot: Spot, state: Shape, node: Leaf) -> dict[str, Shape]:
    shape = spot.survey.catalog.shape
    match node:
        case n.Set():
            return {node.as_: value_shape(spot, "value", state, node.value, exact=False)}
        case n.Compute():
            return {node.as_: loosened(formula_shape(spot, "formula", state, node.formula))}
        case n.ToolCall() | n.ExecutorCall() | n.ShellCall():
            return {node.as_: _call(spot, state, node)}
        case n.Judge():
            value_shape(spot, "state", state, node.state)
            questions = shape(node.out)
            said = results.sidecar(questions, node.as_)
            return {node.as_: results.decoded(questions), f"{node.as_}$answers": said}
        case n.Agent() | n.Decide() | n.Extract():
            return _structured(spot, state, node)
        case n.Report() | n.ProseArtifact():
            _prompt(spot, state, node)
            return {node.as_ or "report_markdown": TEXT}
        case n.Pick():
            check_instructions(spot, "instructions", state, node.instructions)
            items = _described(spot, state, node)
            return {
                node.as_: results.picked(item_of(items), node.allow_none),
                f"{node.as_}$answers": results.pick_sidecar(
                    node.allow_none and not items.min_items
                ),
            }
        case n.Sift():
            return {node.as_: _sift(spot, state, node)}
        case n.Code():
            _note_code_reads(spot, state, node.code)
            names = [node.as_] if node.as_ else results.names_set_in(node.code) or [node.label]
            return dict.fromkeys(names, TRUSTED)
        case n.Wait():
            text(spot, "key", state, node.key or "", "needed")
            value = shape(node.out) if node.out else ANY
            return {node.as_: results.waited(value if node.key else None)}
        case n.FileArtifact():
            return {"artifact": results.ARTIFACT}
        case _:
            assert_never(node)


def with_item(spot: Spot, state: Shape, items: Shape) -> Shape:
    return write(spot, state, {"item": item_of(items), "item_index": WHOLE})


def _note_code_reads(spot: Spot, state: Shape, code: str) -> None:
    for key, slot in state.fields.items() if spot.survey.must_be_read else ():
        if key in code:
            spot.survey.read_from.update(slot.sources)


def _prompt(spot: Spot, state: Shape, node: Structured | n.Report | n.ProseArtifact) -> None:
    value_shape(spot, "state", state, node.state)
    check_instructions(spot, "instructions", state, node.instructions)
    for index, name in enumerate(node.tools or ()):
        _check_tool_exists(spot, f"tools/{index}", name)


def _structured(spot: Spot, state: Shape, node: Structured) -> dict[str, Shape]:
    _prompt(spot, state, node)
    key, result = node.as_ or node.label, results.submitted(spot.survey.catalog.shape(node.out))
    if node.verify is None:
        return {key: result}
    candidate = write(spot, state, {"submission": result, key: result})
    spot.sees("verify", candidate)
    value_shape(spot, "verify/state", candidate, node.verify.state)
    questions = spot.survey.catalog.shape(node.verify.out)
    return {key: result, f"{key}$verify": results.verification(questions)}


def _described(spot: Spot, state: Shape, node: n.Pick | n.Sift) -> Shape:
    value_shape(spot, "state", state, node.state)
    items = read_list(spot, state, node.items_path)
    each = with_item(spot, state, items)
    spot.sees("describe", each)
    text(spot, "describe", each, node.describe or "", "optional")
    return items


def _sift(spot: Spot, state: Shape, node: n.Sift) -> Shape:
    questions = spot.survey.catalog.shape(node.out)
    if node.keep and node.keep.path.endswith(".confidence"):
        name = node.keep.path.removesuffix(".confidence")
        if name in questions.fields and questions.fields[name].shape.kinds == {"boolean"}:
            message = f'This also keeps the items that get a sure no. Keep by "{name}" instead.'
            spot.warn("keep/path", "CONFIDENCE_EITHER_WAY", message)
    return results.sifted(item_of(_described(spot, state, node)), questions)


def _call(spot: Spot, state: Shape, node: n.Call) -> Shape:
    if isinstance(node, n.ShellCall):
        value_shape(spot, "env", state, node.env)
        value_shape(spot, "produces", state, node.produces)
        result = shape_of(results.SHELL_RESULT)
    elif isinstance(node, n.ExecutorCall):
        value_shape(spot, "input", state, node.input)
        result = spot.survey.catalog.shape(node.out)
    else:
        result = _tool_call(spot, state, node)
    if node.poll:
        spot.sees("poll", result)
        if node.poll.fail_when:
            outcomes(spot, "poll/fail_when", result, node.poll.fail_when)
        result, _ = outcomes(spot, "poll/until", result, node.poll.until)
    return result


def _tool_call(spot: Spot, state: Shape, node: n.ToolCall) -> Shape:
    args = value_shape(spot, "args", state, node.args or {})
    out = spot.survey.catalog.shape(node.out)
    _check_tool_exists(spot, "tool", node.tool)
    if not (tool := (spot.survey.tools or {}).get(node.tool)):
        return out
    takes, gives = spot.survey.catalog.tool_shapes(tool)
    whose = f'the arguments for "{tool.name}"'
    check_fit(spot, "args", args, takes, "TOOL_ARGUMENT", whose, node.args)
    check_fit(spot, "out", gives, out, "TOOL_RESULT", f'the answer from "{tool.name}"')
    return out if out.fields or out.items or gives is ANY else gives


def _check_tool_exists(spot: Spot, field: str, name: str) -> None:
    tools = spot.survey.tools
    if tools is not None and name not in tools:
        hint = did_you_mean(name, tools) or " An admin can add it, or allow its use here."
        spot.warn(field, "TOOL_UNKNOWN", f'This workflow has no tool called "{name}".{hint}')
