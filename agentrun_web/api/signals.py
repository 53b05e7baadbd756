from typing import Any

from ninja import Router, Status

from agentrun_web.actions.signalling import send_signal
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, pooled
from agentrun_web.language.codec import JsonObject

router = Router()


class NewSignal(Body):
    key: str
    value: Any = None


@router.post("/workflows/{slug}/signals", **returns(replies.Signal, 202, idempotent=True))
@pooled
def send(request: ApiRequest, slug: str, body: NewSignal) -> Status[JsonObject]:
    """`run` is the run that has used the signal, or null while it is kept for one."""
    repeat = request.headers.get("Idempotency-Key", "")
    signal = send_signal(slug, body.key, body.value, by=request.auth, idempotency_key=repeat)
    return Status(202, {"id": signal.pk, "run": signal.used_by or None})
