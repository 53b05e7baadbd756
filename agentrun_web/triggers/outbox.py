"""A callback is stored with the change that causes it, so neither can happen without the other."""

from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.storage.statements import execute, inserting, marks
from agentrun_web.triggers.models import Message, Occasion

_RECEIVERS = """
    SELECT run.id, callback.receiver_id FROM triggers_callback callback
    JOIN runs_run run ON run.workflow_id = callback.workflow_id
    WHERE callback.occasion = %s AND NOT run.is_test AND run.id IN
"""


def runs_finished(run_ids: list[str]) -> None:
    """Call it inside the write that ends the runs."""
    if run_ids:
        _call_back(run_ids, Occasion.FINISHED, {})


def review_opened(run_id: str, review: dict[str, Json]) -> None:
    """Call it inside the write that opens the review. `review` holds none of the run's data."""
    _call_back([run_id], Occasion.REVIEW, {"review": review})


def _call_back(run_ids: list[str], occasion: Occasion, facts: dict[str, Json]) -> None:
    receivers = execute(f"{_RECEIVERS} ({marks(len(run_ids))})", [occasion.value, *run_ids])
    text = codec.encode(facts).decode()
    if messages := [
        Message(receiver_id=receiver_id, run_id=run_id, occasion=occasion, facts=text)
        for run_id, receiver_id in receivers.fetchall()
    ]:
        inserting(messages)()
