"""Any stored document of a workflow, by the name that its address uses."""

import re
from dataclasses import dataclass

from agentrun_web.accounts.models import User
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import NotFound
from agentrun_web.workflows.comparing import compare
from agentrun_web.workflows.drafts import read_draft
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_version


@dataclass(frozen=True)
class Snapshot:
    name: str
    text: str

    @property
    def document(self) -> Json:
        return codec.decode(self.text)


def find_snapshot(workflow: Workflow, ref: str, *, by: User) -> Snapshot:
    """`ref` is a version's number, `draft`, or `shelved-` and an id."""
    if ref == "draft":
        return Snapshot("The draft", codec.encode(read_draft(workflow, by=by).document).decode())
    if re.fullmatch(r"[0-9]{1,9}", ref):
        return Snapshot(f"Version {int(ref)}", find_version(workflow, int(ref)).text)
    named = re.fullmatch(r"shelved-([0-9]{1,9})", ref)
    if named and (shelved := workflow.shelved_drafts.filter(pk=named[1]).first()):
        return Snapshot(f"A draft by {shelved.saved_by.username}", shelved.text)
    raise NotFound("This workflow has no such version or draft.")


def side_by_side(before: Snapshot | None, after: Snapshot) -> JsonObject:
    """The context of editor/comparison.html."""
    changes = compare(before.document if before else {}, after.document)
    return {
        "before": before,
        "after": after,
        "changes": changes,
        "marks_before": {one.before: one.marks[0] for one in changes if one.before},
        "marks_after": {one.after: one.marks[0] for one in changes if one.after},
    }
