"""Grants name workflows by id. One made ahead of its workflow holds the slug until that exists."""

from agentrun_web.connections import catalog
from agentrun_web.connections.models import Tool


def claim_grants(slug: str, workflow_id: int) -> None:
    """Call it inside the write that creates a workflow."""
    for tool in Tool.objects.filter(is_limited=True):
        if slug in tool.only_for:
            tool.only_for = [workflow_id if one == slug else one for one in tool.only_for]
            tool.save(update_fields=["only_for"])
            catalog.changed()
