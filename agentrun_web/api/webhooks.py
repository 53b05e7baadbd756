from typing import Annotated

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import Field, Strict

from agentrun_web.accounts.models import User
from agentrun_web.actions.delivering import deliver
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, pooled, whole_list
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.triggers import webhooks
from agentrun_web.triggers.keeping import find_trigger, remove_trigger
from agentrun_web.triggers.models import Delivery, Fate, Signing, Trigger, Webhook
from agentrun_web.workflows.versions import find_workflow

router = Router()


class WebhookSettings(Body):
    name: str
    on: bool = True
    signing: Annotated[Signing, Strict(False)] = Signing.NONE
    signatureHeader: str = ""
    secret: str = Field("", description="What the sender signs with. Empty keeps the one it has.")
    signalKey: str = Field("", description="With one, such as `paid-{id}`, it sends a signal.")
    mapping: dict[str, str] = Field({}, description='By field: {"number": "{data.invoice.id}"}')
    idPath: str = Field("", description="The payload's field that tells deliveries apart")
    allowsRepeats: bool = Field(False, description="The same content, with no id, is new")


@router.post("/hooks/{secret}", auth=None, **returns(replies.Delivery, 202, 200))
@pooled
def receive(request: HttpRequest, secret: str) -> Status[JsonObject]:
    """A webhook's own address. It takes JSON, a form with files, or one file, and no token.

    202 means that the run or signal is stored; 200, that it had been already.
    """
    delivery = deliver(secret, request)
    is_new = delivery.fate in (Fate.STARTED, Fate.SIGNALLED)
    return Status(202 if is_new else 200, _delivery(delivery))


@router.get("/workflows/{slug}/webhooks", **returns(replies.Page[replies.Webhook]))
@pooled
def list_webhooks(request: ApiRequest, slug: str) -> JsonObject:
    found = find_workflow(slug, by=request.auth).webhooks.select_related("owner").order_by("pk")
    return whole_list(_described(webhook, request.auth) for webhook in found)


@router.post("/workflows/{slug}/webhooks", **returns(replies.Webhook, 201))
@pooled
def add_webhook(request: ApiRequest, slug: str, body: WebhookSettings) -> Status[JsonObject]:
    webhook = Webhook(workflow=find_workflow(slug, by=request.auth))
    return Status(201, _saved(webhook, body, request.auth))


@router.get("/webhooks/{webhook_id}", **returns(replies.Webhook))
@pooled
def read_webhook(request: ApiRequest, webhook_id: str) -> JsonObject:
    return _described(find_trigger(Webhook, webhook_id, by=request.auth), request.auth)


@router.put("/webhooks/{webhook_id}", **returns(replies.Webhook))
@pooled
def change_webhook(request: ApiRequest, webhook_id: str, body: WebhookSettings) -> JsonObject:
    return _saved(find_trigger(Webhook, webhook_id, by=request.auth), body, request.auth)


@router.delete("/webhooks/{webhook_id}", **returns(None))
@pooled
def remove_webhook(request: ApiRequest, webhook_id: str) -> Status[None]:
    remove_trigger(find_trigger(Webhook, webhook_id, by=request.auth), by=request.auth)
    return Status(204, None)


@router.post("/webhooks/{webhook_id}/renew", **returns(replies.Webhook))
@pooled
def renew_address(request: ApiRequest, webhook_id: str) -> JsonObject:
    """A new secret address. The old one stops working at once."""
    webhook = find_trigger(Webhook, webhook_id, by=request.auth)
    webhooks.renew_address(webhook, by=request.auth)
    return _described(webhook, request.auth)


@router.get("/webhooks/{webhook_id}/deliveries", **returns(replies.Page[replies.Delivery]))
@pooled
def list_deliveries(request: ApiRequest, webhook_id: str) -> JsonObject:
    """The latest 100, newest first."""
    deliveries = find_trigger(Webhook, webhook_id, by=request.auth).deliveries.order_by("-pk")
    return whole_list(map(_delivery, deliveries))


def _saved(webhook: Webhook, body: WebhookSettings, by: User) -> JsonObject:
    webhook.name, webhook.is_on, webhook.signal_key = body.name, body.on, body.signalKey
    webhook.signing, webhook.signature_header = body.signing, body.signatureHeader
    webhook.id_path, webhook.allows_repeats = body.idPath, body.allowsRepeats
    webhooks.save_webhook(webhook, body.mapping, by=by, secret=body.secret)
    return _described(webhook, by)


def as_trigger(trigger: Trigger) -> JsonObject:
    return {
        "id": trigger.pk,
        "workflow": trigger.workflow.slug,
        "name": trigger.name,
        "on": trigger.is_on,
        "owner": trigger.owner.username,
    }


def _described(webhook: Webhook, user: User) -> JsonObject:
    return as_trigger(webhook) | {
        "url": webhooks.address_of(webhook, by=user),
        "signing": webhook.signing,
        "signatureHeader": webhook.signature_header,
        "signalKey": webhook.signal_key,
        "mapping": codec.decode(webhook.mapping),
        "idPath": webhook.id_path,
        "allowsRepeats": webhook.allows_repeats,
    }


def _delivery(delivery: Delivery) -> JsonObject:
    return {
        "status": delivery.fate,
        "at": delivery.at,
        "run": delivery.run_id or None,
        "problem": delivery.problem or None,
    }
