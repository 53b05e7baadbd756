"""Asking a person, and applying what they decide."""

from agentrun_web.interpreter import conditions
from agentrun_web.interpreter.host import Rejected
from agentrun_web.interpreter.requests import Decision, Escalation, Place, ReviewSettings
from agentrun_web.interpreter.scope import Scope
from agentrun_web.language import nodes as n
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import state_error
from agentrun_web.language.paths import replace
from agentrun_web.language.placeholders import needed_paths, render
from agentrun_web.language.plain_steps import MoveToQueue, Review
from agentrun_web.language.values import as_text, is_number

_LARGEST_SETTING = 10**9


async def run_escalate(
    scope: Scope, place: Place, node: n.Escalate, state: JsonObject
) -> JsonObject:
    review, reasons, fired = node.review or Review(), scope.reasons, True
    if node.when:
        fired, reason = await conditions.test(scope, place, node.when, state)
        reasons = (*reasons, reason)
    scope.host.emit("escalate.evaluated", place, {"fired": fired})
    if not fired:
        return _recorded(state, review, "skipped", Decision(decision="approve"))
    escalation = Escalation(
        place=place,
        kind=node.kind,
        stage=node.stage,
        summary=render(node.summary, state, scope.host.run_id),
        state=state,
        settings=_settings(scope, review, state),
        reasons=lambda: [why() for why in reversed(reasons)],
    )
    decision = await scope.host.escalate(escalation)
    if decision.decision == "reject" and review.on_reject == "stop":
        raise Rejected(place, decision)
    for path, value in decision.edits.items():
        try:
            state = replace(state, path, value)
        except LookupError:
            raise state_error("edit_invalid", path, f'There is no "{path}" to change.') from None
    return _recorded(state, review, decision.decision, decision)


def _recorded(state: JsonObject, review: Review, word: str, decision: Decision) -> JsonObject:
    record = {
        "decision": word,
        "by": decision.by,
        "reason": decision.reason,
        "answer": decision.answer,
        "edited": list(decision.edits),
        "timed_out": decision.timed_out,
    }
    return state | {review.as_: record} if review.as_ else state


def _settings(scope: Scope, review: Review, state: JsonObject) -> ReviewSettings:
    def queue(written: str | None) -> str | None:
        name = scope.fill(written, state)
        return None if name is None else as_text(name)

    def number(name: str, written: Json, least: float, *, whole: bool = True) -> Json:
        value = scope.fill(written, state)
        if not is_number(value) or value < least or (whole and value % 1):
            wanted = "a whole number" if whole else "a number"
            wanted += f" of at least {least:g}" if least >= 0 else ""
            message = f"The review's {name} must be {wanted}, but is {as_text(value)[:60]}."
            raise state_error("review_setting", "".join(needed_paths(written)), message)
        return (int if whole else float)(min(value, _LARGEST_SETTING))

    then = review.on_timeout
    is_due = scope.fill(review.due_s, state) is not None
    return ReviewSettings(
        queue=queue(review.queue),
        show=review.show,
        editable=review.editable or [],
        check=review.check.model_dump(by_alias=True, exclude_unset=True) if review.check else None,
        form=scope.program.validator(review.form).schema if review.form else None,
        approvals=number("count of approvals", review.approvals, 1),
        priority=number("priority", review.priority, -_LARGEST_SETTING),
        due_s=number("time allowed", review.due_s, 0, whole=False) if is_due else None,
        on_timeout={"queue": queue(then.queue)} if isinstance(then, MoveToQueue) else then,
        on_reject=review.on_reject,
    )
