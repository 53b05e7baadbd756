"""Matching signals to `wait` steps. Call these inside a write.

A listener ends in exactly one wake-up, a signal or a timeout: whichever deletes its row first.
"""

from django.utils import timezone

from agentrun_web.language import codec
from agentrun_web.language.schemas import Misfit, misfits
from agentrun_web.refusals import Invalid, issue
from agentrun_web.runs.files import attach
from agentrun_web.runs.models import UNFINISHED, Listener, Signal
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage.digests import digest_of


def address_of(workflow_id: int, key: str) -> str:
    return digest_of([workflow_id, key])


def listen(listener: Listener) -> None:
    early = Signal.objects.filter(address=listener.address, used_by="").order_by("id")
    for signal in early.filter(heard_by_test=False) if listener.is_test else early:
        if not _misfits(listener, signal):
            _hand_over(signal, listener, early=True)
            return
    listener.save(force_insert=True)


def send(signal: Signal) -> None:
    """Give it to the step that has waited longest, or else keep it."""
    listeners = Listener.objects.filter(
        address=signal.address,
        until__gt=timezone.now(),
        run__status__in=UNFINISHED,
        run__stopping=False,
    ).order_by("id")
    signal.save(force_insert=True)
    test, real = (listeners.filter(is_test=is_test).first() for is_test in (True, False))
    if real and (unfit := _misfits(real, signal)):
        raise Invalid(issue("/value" + one.pointer, one.message, "SIGNAL_INVALID") for one in unfit)
    for listener in (test, real):
        if listener and not _misfits(listener, signal):
            _hand_over(signal, listener, early=False)
            listener.delete()


def time_out(run_id: str, listener_id: str) -> None:
    if Listener.objects.filter(pk=listener_id).delete()[0]:
        wake(run_id, "wait.timed_out", {"wait": listener_id})


def _misfits(listener: Listener, signal: Signal) -> list[Misfit]:
    return misfits(codec.decode(listener.schema), codec.decode(signal.value))


def _hand_over(signal: Signal, listener: Listener, *, early: bool) -> None:
    detail = {
        "wait": listener.pk,
        "signal": signal.pk,
        "value": codec.decode(signal.value),
        "by": [signal.sent_by],
        "at": signal.sent_at.isoformat(),
        "early": early,
    }
    attach(listener.run_id, detail["value"], signal.sent_by)
    wake(listener.run_id, "wait.received", detail)
    if listener.is_test:
        signal.heard_by_test = True
    else:
        signal.used_by, signal.value = listener.run_id, ""
    signal.save(update_fields=["heard_by_test", "used_by", "value"])
