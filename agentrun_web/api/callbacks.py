from typing import Annotated

from ninja import Router, Status
from pydantic import Strict

from agentrun_web.accounts.access import Right, may
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, paged, pooled, whole_list
from agentrun_web.language.codec import JsonObject
from agentrun_web.triggers import callbacks
from agentrun_web.triggers.models import Message, Occasion, Receiver
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_workflow

router = Router()


class NewReceiver(Body):
    name: str
    url: str


class ReceiverChange(NewReceiver):
    renewSecret: bool = False


class WantedCallback(Body):
    receiver: str
    on: Annotated[Occasion, Strict(False)]


class WantedCallbacks(Body):
    items: list[WantedCallback]


@router.get("/receivers", **returns(replies.Page[replies.Receiver]))
@pooled
def list_receivers(request: ApiRequest) -> JsonObject:
    """The addresses that callbacks may go to."""
    return whole_list(_receiver(request, one) for one in callbacks.receivers(request.auth))


@router.post("/receivers", **returns(replies.Receiver, 201))
@pooled
def allow_receiver(request: ApiRequest, body: NewReceiver) -> Status[JsonObject]:
    """For admins. The reply holds the signing secret, which is not shown again."""
    receiver = Receiver(name=body.name, url=body.url)
    secret = callbacks.save_receiver(receiver, by=request.auth)
    return Status(201, _receiver(request, receiver) | {"secret": secret})


@router.put("/receivers/{receiver_id}", **returns(replies.Receiver))
@pooled
def change_receiver(request: ApiRequest, receiver_id: str, body: ReceiverChange) -> JsonObject:
    receiver = callbacks.find_receiver(receiver_id, by=request.auth)
    receiver.name, receiver.url = body.name, body.url
    secret = callbacks.save_receiver(receiver, by=request.auth, renew_secret=body.renewSecret)
    return _receiver(request, receiver) | {"secret": secret}


@router.delete("/receivers/{receiver_id}", **returns(None))
@pooled
def remove_receiver(request: ApiRequest, receiver_id: str) -> Status[None]:
    receiver = callbacks.find_receiver(receiver_id, by=request.auth)
    callbacks.remove_receiver(receiver, by=request.auth)
    return Status(204, None)


@router.get("/workflows/{slug}/callbacks", **returns(replies.Page[replies.Callback]))
@pooled
def list_callbacks(request: ApiRequest, slug: str) -> JsonObject:
    return _callbacks(find_workflow(slug, by=request.auth))


@router.put("/workflows/{slug}/callbacks", **returns(replies.Page[replies.Callback]))
@pooled
def set_callbacks(request: ApiRequest, slug: str, body: WantedCallbacks) -> JsonObject:
    """Which receiver, by id, hears of what. This replaces the workflow's list."""
    workflow = find_workflow(slug, by=request.auth)
    wanted = [(one.receiver, one.on) for one in body.items]
    callbacks.set_callbacks(workflow, wanted, by=request.auth)
    return _callbacks(workflow)


@router.get("/outbox", **returns(replies.Page[replies.Message]))
@pooled
def list_messages(
    request: ApiRequest, workflow: str = "", run: str = "", before: str = ""
) -> JsonObject:
    """The callbacks of the last 30 days, newest first."""
    filters = {"run__workflow__slug": workflow, "run_id": run, "pk__lt": before}
    given = {name: value for name, value in filters.items() if value}
    return paged(request, callbacks.messages(request.auth).filter(**given), _message, "before")


@router.post("/outbox/{message_id}/resend", **returns(replies.Message, 202))
@pooled
def resend(request: ApiRequest, message_id: str) -> Status[JsonObject]:
    """Send a callback again, under the same `webhook-id`."""
    return Status(202, _message(callbacks.resend(message_id, by=request.auth)))


def _receiver(request: ApiRequest, receiver: Receiver) -> JsonObject:
    url = receiver.url if may(request.auth, Right.ADMINISTER) else None
    return {"id": receiver.pk, "name": receiver.name, "url": url}


def _callbacks(workflow: Workflow) -> JsonObject:
    found = workflow.callbacks.order_by("pk")
    return whole_list({"receiver": one.receiver_id, "on": one.occasion} for one in found)


def _message(message: Message) -> JsonObject:
    return {
        "id": message.pk,
        "run": message.run_id,
        "receiver": message.receiver_id,
        "type": message.occasion,
        "status": message.status,
        "attempts": message.attempts,
        "sendAt": message.send_at,
        "triedAt": message.tried_at,
        "problem": message.problem or None,
    }
