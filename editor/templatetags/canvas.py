"""What other pages borrow from the editor."""

from typing import Any, Protocol

from django import template

from agentrun_web.runs.models import Run
from agentrun_web.workflows import proposals

register = template.Library()


class Stored(Protocol):
    @property
    def text(self) -> str: ...


@register.inclusion_tag("editor/canvas.html")
def canvas(
    version: Stored,
    run: Run | None = None,
    counts: dict[str, int] | None = None,
    marks: dict[str, str] | None = None,
) -> dict[str, Any]:
    """A read-only canvas. It follows `run` live, or shows `counts` or `marks` by node pointer."""
    # The document stays text, so that its long integers and key order reach the client's codec.
    given = {"document": version.text, "run": run and run.pk, "counts": counts, "marks": marks}
    return {"given": given}


@register.inclusion_tag("editor/proposals.html", takes_context=True)
def version_proposals(context: template.RequestContext) -> dict[str, Any]:
    """The versions that await this person's approval."""
    return {"proposals": proposals.awaiting(context["user"])}
