"""An escalation, as the server runs it: after an approval the run goes on, perhaps with edits."""

from dataclasses import replace

from agentrun_web.language.checker import results
from agentrun_web.language.checker.conditions import outcomes
from agentrun_web.language.checker.lookup import overlap
from agentrun_web.language.checker.reading import check_fit, read, text, value_shape
from agentrun_web.language.checker.shapes import NULL, NUMBER, TEXT, WHOLE, Shape, union, with_slots
from agentrun_web.language.checker.survey import Spot
from agentrun_web.language.checker.writing import editable_inputs, relying, write
from agentrun_web.language.nodes import Escalate
from agentrun_web.language.plain_steps import MoveToQueue, Review

_EDIT_UNCHECKED = "EDIT_UNCHECKED"


def after_escalation(spot: Spot, state: Shape, node: Escalate) -> Shape:
    before, opened, skipped = state, state, []
    if node.when:
        opened, passed = outcomes(spot, "when", state, node.when)
        opened, skipped = relying(spot, opened), [relying(spot, passed)]
    text(spot, "summary", opened, node.summary, "optional")
    review = node.review
    if review is None:
        return union([opened, *skipped])
    for name, paths in (("show", review.show), ("editable", review.editable)):
        for index, path in enumerate(paths or ()):
            read(spot, f"review/{name}/{index}", opened, path, "optional")
    deciding = _check_settings(spot, opened, review)
    approved = _edited(opened, review.editable or [])
    if review.check:
        spot.sees("review/check", approved)
        approved, _ = outcomes(spot, "review/check", approved, review.check)
    else:
        _check_unguarded_edits(spot, before, review, deciding)
    rejected = [opened] if review.on_reject == "continue" else []
    state = union([approved, *rejected, *skipped])
    if review.as_ is None:
        return state
    if rejected and not spot.survey.rehearsing:
        spot.survey.must_be_read.append(spot)
    form = spot.survey.catalog.shape(review.form) if review.form else None
    return write(spot, state, {review.as_: results.reviewed(node, form)})


def _check_settings(spot: Spot, state: Shape, review: Review) -> frozenset[str]:
    """Returns the editable paths that decide who must approve."""

    def check(field: str, written: object, wanted: Shape, name: str) -> None:
        if isinstance(written, str):
            given = value_shape(spot, f"review/{field}", state, written)
            check_fit(spot, f"review/{field}", given, wanted, "TYPE_MISMATCH", name)

    spot.paths.clear()
    check("queue", review.queue, union([TEXT, NULL]), "the queue")
    check("approvals", review.approvals, WHOLE, "the number of approvals")
    deciding = editable_inputs(spot, state)
    check("priority", review.priority, WHOLE, "the priority")
    check("due_s", review.due_s, union([NUMBER, NULL]), "the time allowed")
    if isinstance(review.on_timeout, MoveToQueue):
        check("on_timeout/queue", review.on_timeout.queue, TEXT, "the queue")
    return deciding


def _edited(state: Shape, editable: list[str]) -> Shape:
    """An edit need only fit its schema, so what conditions showed about the value is void."""
    keys = {path.partition(".")[0] for path in editable}
    slots = {key: state.fields[key] for key in keys if key in state.fields}
    return with_slots(
        state,
        {
            key: replace(slot, shape=slot.declared, declared=None)
            for key, slot in slots.items()
            if slot.declared
        },
    )


def _check_unguarded_edits(
    spot: Spot, state: Shape, review: Review, deciding: frozenset[str]
) -> None:
    advice = 'Add a condition under "Edits must meet", so that an edit cannot get around that.'
    for index, path in enumerate(review.editable or ()):
        slot = state.fields.get(path.partition(".")[0])
        steps = sorted(step for one, step in (slot.relied_on if slot else ()) if overlap(one, path))
        if steps:
            cause = f'after "{steps[0]}" has chosen the way by it'
        elif path in deciding:
            cause = "although it decides who must approve"
        else:
            continue
        message = f'The reviewer can change "{path}" {cause}. {advice}'
        spot.warn(f"review/editable/{index}", _EDIT_UNCHECKED, message)
