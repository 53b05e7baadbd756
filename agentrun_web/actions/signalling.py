"""Sending a signal to a workflow's `wait` steps."""

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.runs import signals
from agentrun_web.runs.files import keep_uploads, require_uploaded
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.models import Signal
from agentrun_web.storage.digests import digest_of
from agentrun_web.storage.writer import write
from agentrun_web.workflows.versions import find_workflow


def send_signal(
    slug: str, key: str, value: Json, *, by: User, idempotency_key: str = "", occasion: str = ""
) -> Signal:
    """An `occasion` is the digest of a delivery, which sends one signal whoever asks."""
    require(by, Right.AUTHOR)
    workflow = find_workflow(slug, by=by)
    require_uploaded(value, "/value", by.username)
    signal = Signal(
        workflow=workflow,
        address=signals.address_of(workflow.pk, key),
        value=codec.encode(value).decode(),
        sent_by=by.username,
        idempotency_key=occasion,
    )
    if idempotency_key:
        signal.idempotency_key = digest_of([by.pk, workflow.pk, idempotency_key])
        signal.request_digest = digest_of([key, value])

    def store() -> Signal:
        if earlier := made_before(signal):
            return earlier
        keep_uploads(value, by.username)
        signals.send(signal)
        log.record(by.username, "signal.sent", slug, signal=signal.pk, run=signal.used_by or None)
        return signal

    return write(store)
