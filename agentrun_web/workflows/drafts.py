"""A workflow's draft. Each save names the revision that it builds on, so none is lost unseen."""

from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Draft, ShelvedDraft, Version, Workflow
from agentrun_web.workflows.versions import latest_number, require_in_use


@dataclass(frozen=True)
class DraftContent:
    document: JsonObject
    revision: int = 0
    base: int = 0
    """The number of the published version that it began from."""
    trial: JsonObject = field(default_factory=dict)
    """What the editor tests it with: `input`, and `pins` by node pointer."""
    saved_by: str = ""
    saved_at: datetime | None = None


class DraftChanged(Conflict):
    """Someone else has saved since. The refused document is shelved, and `current` is theirs."""

    def __init__(self, current: DraftContent) -> None:
        super().__init__(f"{current.saved_by or 'Someone'} has changed this draft meanwhile.")
        self.current = current


def empty_document(name: str) -> JsonObject:
    return {
        "v": 2,
        "name": name,
        "schemas": {"input": {"type": "object", "properties": {}}, "output": {}},
        "input": {"schemaId": "input"},
        "output": {"schemaId": "output"},
        "root": {"node": "chain", "steps": []},
    }


def read_draft(workflow: Workflow, *, by: User) -> DraftContent:
    """Until someone saves one, the draft is the latest version."""
    require(by, Right.READ_RUNS)
    if draft := Draft.objects.select_related("saved_by").filter(workflow=workflow).first():
        document, trial = codec.decode(draft.text), codec.decode(draft.trial)
        who = draft.saved_by.username
        return DraftContent(document, draft.revision, draft.base, trial, who, draft.saved_at)
    if latest := workflow.versions.exclude(number=None).order_by("number").last():
        return DraftContent(codec.decode(latest.text), base=latest.number or 0)
    return DraftContent(empty_document(workflow.title))


def save_draft(
    workflow: Workflow,
    content: DraftContent,
    *,
    by: User,
    writer: str = "",
    overwrite: bool = False,
) -> int:
    """Save a change to `content.revision`, and return the new revision.

    `writer` names one open editor, which may follow its own save even if it missed the reply.
    Then, as with `overwrite`, the draft that is replaced is shelved.
    """
    require(by, Right.AUTHOR)
    require_in_use(workflow)
    text, trial = _text_of(content.document), _text_of(content.trial)

    def save() -> int | None:
        draft = Draft.objects.filter(workflow=workflow).first()
        if draft is None:
            draft = Draft(workflow=workflow, revision=0)
        elif draft.text != text:
            is_stale = draft.revision != content.revision
            if is_stale and not overwrite and not (writer and draft.writer == writer):
                _shelve(workflow, text, by, "Saved while someone else was editing")
                return None
            if is_stale or overwrite:
                _shelve(workflow, draft.text, draft.saved_by, f"Replaced by {by.username}")
        draft.text, draft.trial, draft.writer = text, trial, writer[:64]
        draft.base = content.base if overwrite else max(draft.base, content.base)
        draft.saved_by, draft.saved_at = by, timezone.now()
        draft.revision += 1
        draft.save()
        return draft.revision

    revision = write(save)
    if revision is None:
        raise DraftChanged(read_draft(workflow, by=by))
    return revision


def replace_draft(workflow: Workflow, document: Json, origin: str, *, by: User) -> None:
    """Make a restored or imported document the draft. Unpublished work is shelved."""

    def replace() -> None:
        current = read_draft(workflow, by=by)
        # Pins belong to places in the document that is being replaced.
        trial = {name: part for name, part in current.trial.items() if name != "pins"}
        content = DraftContent(document, current.revision, latest_number(workflow), trial)
        save_draft(workflow, content, by=by, overwrite=True)
        log.record(by.username, "workflow.draft_replaced", workflow.slug, origin=origin)

    write(replace)


def note_published(version: Version) -> None:
    """A draft with no changes of its own follows the latest version. Call it inside a write."""
    draft = Draft.objects.filter(workflow=version.workflow).first()
    if draft is None or version.number is None:
        return
    if draft.text != version.text:
        if not version.workflow.versions.filter(number=draft.base, text=draft.text).exists():
            return
        trial = codec.decode(draft.trial) | {"pins": {}}
        draft.text, draft.trial, draft.writer = version.text, _text_of(trial), ""
        draft.saved_by = version.created_by or draft.saved_by
        draft.revision += 1
    draft.base = version.number
    draft.save()


def _text_of(value: Json) -> str:
    if not isinstance(value, dict):
        raise invalid("", "A workflow is a JSON object, in curly brackets.")
    return codec.encode(value).decode()


def _shelve(workflow: Workflow, text: str, author: User, reason: str) -> None:
    published = workflow.versions.exclude(number=None).filter(text=text)
    if not published.exists() and not workflow.shelved_drafts.filter(text=text).exists():
        ShelvedDraft.objects.create(workflow=workflow, text=text, saved_by=author, reason=reason)
