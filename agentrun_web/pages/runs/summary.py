"""What a run's page and its case file both say of the run as a whole."""

from collections import Counter
from typing import NamedTuple

from django.urls import reverse

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.models import User
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.document import Document, walk_nodes
from agentrun_web.language.nodes import ProseArtifact, Report
from agentrun_web.language.paths import node_pointer
from agentrun_web.language.schemas import bundle
from agentrun_web.pages.runs import story
from agentrun_web.pages.runs.step import report_in
from agentrun_web.reviews.models import Review, ReviewStatus
from agentrun_web.reviews.reading import visible_reviews
from agentrun_web.runs import events
from agentrun_web.runs.catalogue import seconds_of
from agentrun_web.runs.costs import costs_of
from agentrun_web.runs.models import Erasure, EventRow, Rerun, Run
from agentrun_web.workflows.versions import program_of

_MOST_LISTED = 5


class WrittenReport(NamedTuple):
    seq: int
    label: str
    markdown: str


def summary_of(run: Run, user: User) -> JsonObject:
    document = program_of(run.version.digest).document
    end = events.event_at(run.pk, run.final_seq).detail if run.final_seq else {}
    link = Rerun.objects.filter(run=run).first()
    return {
        "run": run,
        "files_url": reverse("run", args=[run.pk]) + "files/",
        "start": events.event_at(run.pk, 1).detail,
        "end": end,
        "ending": story.ending(end) if end else "",
        "input_schema": document.input and bundle(document.schemas, document.input.schema_id),
        "output_schema": bundle(document.schemas, document.output.schema_id),
        "seconds": seconds_of(run),
        "cost_usd": costs_of([run]).get(run.pk),
        "reports": _reports(run, document),
        "erasure": Erasure.objects.filter(run=run).first(),
        "link": link,
        "last_reused": link.last_reused if link else 0,
        "decisions": _latest_decisions(run),
        **_reviews(run, user),
    }


def _latest_decisions(run: Run) -> list[story.Moment]:
    rows = EventRow.objects.filter(run_id=run.pk, type="review.decided").order_by("-seq")
    return [story.tell(event) for event in reversed(events.load(rows[:_MOST_LISTED]))]


def _reviews(run: Run, user: User) -> JsonObject:
    reviews = Review.objects.filter(run=run).select_related("decided_by").order_by("id")
    still_open = reviews.filter(status=ReviewStatus.OPEN)
    readable = visible_reviews(user) if may(user, Right.READ_REVIEWS) else Review.objects.none()
    decided = reviews.filter(decided_by__isnull=False)
    return {
        "open_reviews": list(still_open[:_MOST_LISTED]),
        "open_count": still_open.count(),
        "readable_reviews": set(readable.filter(run=run).values_list("pk", flat=True)),
        "deciders": dict(Counter(decided.values_list("decided_by__username", flat=True))),
        # The journal is closed by then, so only these rows know of them.
        "late_reviews": list(decided.filter(decided_at__gt=run.finished_at))
        if run.finished_at
        else [],
    }


def _reports(run: Run, document: Document) -> list[WrittenReport]:
    writers = {at for at, node in walk_nodes(document) if isinstance(node, Report | ProseArtifact)}
    if not writers:
        return []
    answers = EventRow.objects.filter(run_id=run.pk, type="agent.answered").order_by("seq")
    seqs = [
        seq for seq, path in answers.values_list("seq", "path") if node_pointer(path) in writers
    ]
    return [
        WrittenReport(event.seq, event.label, text)
        for event in events.load(answers.filter(seq__in=seqs[-_MOST_LISTED:]))
        if (text := report_in(event.detail.get("result")))
    ]
