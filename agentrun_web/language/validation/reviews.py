"""Rules for how a person handles an escalation."""

from agentrun_web.language.document import own_nodes, written_keys
from agentrun_web.language.nodes import Code, Map
from agentrun_web.language.plain_steps import Review
from agentrun_web.language.validation.expressions import check_predicate
from agentrun_web.language.validation.scope import At


def check_review(at: At, review: Review, inside: Map | None) -> None:
    at.key("review/as", review.as_)
    check_predicate(at, "review/check", review.check, may_ask=False)
    if review.form:
        at.schema("review/form", review.form)
    if not review.as_ and (review.form or review.on_reject == "continue"):
        what = "the answer to its form" if review.form else "a rejection"
        at.refuse(
            "review/as", f"Save this review under a name, so that later steps can read {what}."
        )
    if review.on_timeout != "wait" and review.due_s is None:
        at.refuse("review/due_s", "Say how much time is allowed, or it is never overdue.")
    if review.on_timeout == "approve" and (review.form or review.approvals != 1):
        message = "Only a review with one approver and no form can approve itself when overdue."
        at.refuse("review/on_timeout", message)
    for index, path in enumerate(review.editable or ()):
        key, field = path.partition(".")[0], f"review/editable/{index}"
        if "$" in key:
            at.refuse(field, "What the judge answered is a record, and cannot be edited.")
        elif inside and not _is_local(key, inside):
            message = f'A change to "{path}" would be lost: each item works on its own copy.'
            at.refuse(field, f"{message} Edit the item, or a value that is made for it.")


def _is_local(key: str, inside: Map) -> bool:
    return key == "item" or any(
        key in written_keys(node) or (isinstance(node, Code) and not node.as_)
        for _, node in own_nodes(inside.body, "")
    )
