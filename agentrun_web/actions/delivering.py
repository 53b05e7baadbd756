"""Taking a delivery at a webhook. It is stored, as a run or a signal, before it is answered."""

from collections.abc import Mapping

from django.http import HttpRequest

from agentrun_web.accounts.models import User
from agentrun_web.actions.signalling import send_signal
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.files import files_in, with_files_as
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.values import as_text, is_concrete
from agentrun_web.refusals import Conflict, Invalid, Refusal, invalid
from agentrun_web.runs.files import upload
from agentrun_web.runs.models import Run, Signal
from agentrun_web.runs.references import Duplicate
from agentrun_web.storage.digests import digest_of
from agentrun_web.storage.writer import write
from agentrun_web.triggers import payloads, signatures
from agentrun_web.triggers.fields import fields_of, input_schema
from agentrun_web.triggers.keeping import acting_owner, unsealed
from agentrun_web.triggers.models import Delivery, Fate, Signing, Webhook
from agentrun_web.triggers.payloads import Payload
from agentrun_web.triggers.webhooks import note_delivery, webhook_at

_SIGNED_IDS = ("webhook-id", "svix-id")
_ID_HEADERS = (*_SIGNED_IDS, "Idempotency-Key", "X-GitHub-Delivery", "X-Shopify-Event-Id")


def deliver(secret: str, request: HttpRequest) -> Delivery:
    webhook = webhook_at(secret)
    delivery, seen = Delivery(webhook=webhook), []
    try:
        if not webhook.is_on:
            raise Conflict("This webhook is switched off.")
        _check_signature(webhook, request.headers, request.body)
        payload = payloads.payload_of(request)
        seen = payloads.paths_in(payload.value)
        occasion = _occasion(webhook, request, payload)
        delivery.fate, delivery.run_id = _take(webhook, payload, occasion)
    except Duplicate as duplicate:
        # Not an error to the sender, who would otherwise keep trying.
        delivery.fate, delivery.run_id = Fate.DUPLICATE, duplicate.holder_id
    except Refusal as refusal:
        delivery.fate, delivery.problem = Fate.REFUSED, _reason(refusal)
        write(lambda: note_delivery(delivery, seen))
        raise
    write(lambda: note_delivery(delivery, seen))
    return delivery


def _reason(refusal: Refusal) -> str:
    if not isinstance(refusal, Invalid):
        return refusal.message
    places = (one["path"].removeprefix("/input").lstrip("/") for one in refusal.issues)
    causes = (one["message"] for one in refusal.issues)
    return "\n".join(": ".join(filter(None, line)) for line in zip(places, causes, strict=True))


def _check_signature(webhook: Webhook, headers: Mapping[str, str], body: bytes) -> None:
    if webhook.signing == Signing.NONE:
        return
    if not (secret := unsealed(webhook.sealed_secret)):
        raise Conflict("This webhook's signing secret can no longer be read. Enter it again.")
    signatures.check(webhook.signing, secret, webhook.signature_header, headers, body)


def _occasion(webhook: Webhook, request: HttpRequest, payload: Payload) -> str:
    """The same for a redelivery. Empty if every delivery is a new one."""
    if webhook.id_path:
        if not is_concrete(named := payloads.looked_up(payload.value, webhook.id_path)):
            raise invalid("", f"The payload has no {{{webhook.id_path}}}, which is its id.")
        return digest_of([webhook.pk, "id", as_text(named)])
    # An id that the signature does not cover could be changed, to replay a signed body.
    trusted = {Signing.NONE: _ID_HEADERS, Signing.STANDARD: _SIGNED_IDS}
    for header in trusted.get(Signing(webhook.signing), ()):
        if sent := request.headers.get(header, "").strip():
            return digest_of([webhook.pk, "id", sent])
    if webhook.signing == Signing.STRIPE and is_concrete(named := _event_id(payload.value)):
        return digest_of([webhook.pk, "id", named])
    return "" if webhook.allows_repeats else digest_of([webhook.pk, "content", payload.value])


def _event_id(value: Json) -> Json:
    return value.get("id") if isinstance(value, dict) else None


def _take(webhook: Webhook, payload: Payload, occasion: str) -> tuple[Fate, str]:
    workflow, mapping = webhook.workflow, codec.decode(webhook.mapping)
    made = Signal.objects if webhook.signal_key else Run.objects
    earlier = made.filter(idempotency_key=occasion).exclude(idempotency_key="")
    for run_id in earlier.values_list("used_by" if webhook.signal_key else "pk", flat=True)[:1]:
        return Fate.REPEATED, run_id
    owner = acting_owner(webhook)
    if webhook.signal_key:
        if (key := payloads.filled(webhook.signal_key, payload.value)) in (ABSENT, None):
            raise invalid("", f"The payload lacks a value for the key {webhook.signal_key}.")
        value = _with_files_stored(payloads.mapped(payload.value, mapping, []), payload, owner)
        signal = send_signal(workflow.slug, as_text(key), value, by=owner, occasion=occasion)
        return Fate.SIGNALLED, signal.used_by
    value = payloads.mapped(payload.value, mapping, fields_of(input_schema(workflow)))
    started: list[Run] = []
    run = start_run(
        Start(
            workflow.slug,
            _with_files_stored(value, payload, owner),
            by=owner,
            trigger="webhook",
            occasion=occasion,
            along_with=started.append,
        )
    )
    return Fate.STARTED if started else Fate.REPEATED, run.pk


def _with_files_stored(value: Json, payload: Payload, owner: User) -> Json:
    for place, file in files_in(value):
        # A sender is not the owner, and so may not refer to the owner's other uploads.
        if file["file"] not in payload.files:
            raise invalid(place, "Send the file itself, as part of a form.", "FILE_UNKNOWN")
    stored: dict[tuple[str, str], JsonObject] = {}

    def store(file: JsonObject) -> JsonObject:
        if (key := (file["file"], str(file["name"]))) not in stored:
            stored[key] = upload(key[1], payload.files[key[0]], by=owner)
        return stored[key]

    return with_files_as(value, store)
