"""The draft that these tabs try."""

from dataclasses import dataclass

from agentrun_web.accounts.models import User
from agentrun_web.actions.publishing import check_document
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.workflows.drafts import read_draft
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_workflow


@dataclass
class Tried:
    workflow: Workflow
    document: JsonObject
    problems: list[str]
    """Why it cannot run, if it cannot."""

    @property
    def text(self) -> str:
        return codec.encode(self.document).decode()

    @property
    def is_published(self) -> bool:
        return bool(self.workflow.latest and self.workflow.latest.text == self.text)

    def context(self) -> JsonObject:
        return {"workflow": self.workflow, "draft": self}


def draft_of(slug: str, user: User) -> Tried:
    workflow = find_workflow(slug, by=user)
    document = read_draft(workflow, by=user).document
    issues = check_document(document, workflow.pk).issues
    return Tried(workflow, document, [issue.message for issue in issues])
