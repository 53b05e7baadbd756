"""A callback is stored with the change that causes it, so neither can happen without the other."""

from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.storage.statements import execute
from agentrun_web.triggers.models import Message, Occasion

_RECEIVERS = """
    SELECT callback.receiver_id FROM triggers_callback callback
    JOIN runs_run run ON run.workflow_id = callback.workflow_id
    WHERE run.id = %s AND NOT run.is_test AND callback.occasion = %s
"""


def run_finished(run_id: str) -> None:
    """Call it inside the write that ends the run."""
    _call_back(run_id, Occasion.FINISHED, {})


def review_opened(run_id: str, review: dict[str, Json]) -> None:
    """Call it inside the write that opens the review. `review` holds none of the run's data."""
    _call_back(run_id, Occasion.REVIEW, {"review": review})


def _call_back(run_id: str, occasion: Occasion, facts: dict[str, Json]) -> None:
    for (receiver_id,) in execute(_RECEIVERS, [run_id, occasion.value]).fetchall():
        text = codec.encode(facts).decode()
        Message.objects.create(
            receiver_id=receiver_id, run_id=run_id, occasion=occasion, facts=text
        )
