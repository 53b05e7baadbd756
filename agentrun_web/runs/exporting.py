"""A run as one signed file. `verifying` checks it, and docs/auditing.md describes it."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.audit.models import Entry
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.events import Event, events_of
from agentrun_web.runs.models import Erasure, Part, Run
from agentrun_web.runs.payloads import Stored
from agentrun_web.runs.reading import find_run
from agentrun_web.runs.verifying import FORMAT, fingerprint, time_text
from agentrun_web.storage import keys
from agentrun_web.storage.writer import write
from agentrun_web.workflows.versions import document_of


def installation_fingerprint() -> str:
    return fingerprint(_signing_key().public_key().public_bytes_raw())


def export_run(run_id: str, *, by: User) -> bytes:
    require(by, Right.AUDIT)
    run = find_run(run_id, by=by)
    events = events_of(run.pk)
    # Only those that these events hold: a run that is still going may have stored more since.
    held = events[0].parts.digests()
    parts = [part for part in Part.objects.filter(run=run) if part.digest in held]
    # Read last, so that an erasure made meanwhile leaves nothing in the file.
    erasure = Erasure.objects.filter(run=run).first()
    statement = _statement(run, events, erasure, by)
    key = _signing_key()
    export = {
        "format": FORMAT,
        "statement": statement,
        "signature": {
            "publicKey": key.public_key().public_bytes_raw().hex(),
            "value": key.sign(codec.encode(statement)).hex(),
        },
        "document": document_of(run.version),
        "events": [_record(event, erased=bool(erasure)) for event in events],
        "largeValues": {
            part.digest: _payload("value", Stored(part.parts, part.payload))
            for part in ([] if erasure else parts)
        },
    }
    write(lambda: log.record(by.username, "run.exported", run.pk, events=len(events)))
    return codec.encode(export, indent=1)


def _statement(run: Run, events: list[Event], erasure: Erasure | None, by: User) -> JsonObject:
    entries = Entry.objects.filter(subject=run.pk).order_by("id")
    return {
        "run": run.pk,
        "workflow": run.workflow.slug,
        "version": run.version.number,
        "documentDigest": run.version.digest,
        "test": run.is_test,
        "status": run.status if run.is_finished else "unfinished",
        "exportedBy": by.username,
        "exportedAt": timezone.now().isoformat(),
        "payloadKey": None if erasure else run.payload_key,
        "erasure": erasure
        and {"at": erasure.at.isoformat(), "by": erasure.by, "onRequest": erasure.on_request},
        "auditLog": [
            {"at": entry.at.isoformat(), "by": entry.actor, "action": entry.action}
            for entry in entries
        ],
        # As stored, never recomputed: a record changed in the database must fail the check too.
        "hashes": [event.hash.hex() for event in events],
    }


def _record(event: Event, *, erased: bool) -> JsonObject:
    record = {
        "seq": event.seq,
        "at": time_text(event.at_us),
        "type": event.type,
        "label": event.label,
        "executionPath": event.path,
        "request": event.request,
        "digest": event.digest.hex(),
    }
    return record if erased or event.is_erased else record | _payload("detail", event.stored)


def _payload(name: str, stored: Stored) -> JsonObject:
    holes = {"large": codec.decode(stored.parts)} if stored.parts else {}
    return {name: codec.decode(stored.payload), **holes}


def _signing_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(keys.key(keys.SIGNING)))
