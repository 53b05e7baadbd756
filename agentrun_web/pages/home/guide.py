"""The first things to try, for as long as an installation has not done them."""

from typing import NamedTuple

from django.urls import reverse

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.models import User
from agentrun_web.reviews.models import Review, ReviewStatus, ReviewType
from agentrun_web.runs.models import Run
from agentrun_web.workflows.models import Version, Workflow


class Step(NamedTuple):
    title: str
    about: str
    action: str
    address: str
    is_done: bool


def guide_for(user: User) -> list[Step]:
    first = Workflow.objects.exclude(latest=None).order_by("pk").first()
    if not first or not may(user, Right.AUTHOR):
        return []
    approved = Review.objects.filter(status=ReviewStatus.APPROVED, type=ReviewType.ESCALATION)
    steps = [
        Step(
            "Run the example",
            "Ask the support workflow something that its help articles cannot answer.",
            "Start a run",
            reverse("run-start", args=[first.slug]),
            Run.objects.exists(),
        ),
        Step(
            "Decide its case",
            "Until a model is connected, you answer in its place. Say “no”, and it escalates.",
            "Open the inbox",
            reverse("inbox"),
            approved.exists(),
        ),
        Step(
            "Make it yours",
            "Change a step or the confidence that it needs, and publish a new version.",
            "Open the editor",
            reverse("editor", args=[first.slug]),
            Version.objects.exclude(number=None).exclude(created_by=None).exists(),
        ),
    ]
    if not may(user, Right.REVIEW):
        del steps[1]
    return [] if all(step.is_done for step in steps) else steps
