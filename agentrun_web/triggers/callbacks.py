"""The addresses that callbacks may go to, and which workflows call them."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.adapters.tools.addresses import address_problem, origin_of
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, NotFound, invalid
from agentrun_web.storage.writer import write
from agentrun_web.triggers.keeping import one_line, sealed
from agentrun_web.triggers.models import Callback, Message, Occasion, Receiver
from agentrun_web.triggers.signatures import new_secret
from agentrun_web.workflows.models import Workflow


def receivers(user: User) -> QuerySet[Receiver]:
    require(user, Right.READ_RUNS)
    return Receiver.objects.order_by("name")


def find_receiver(receiver_id: str, *, by: User) -> Receiver:
    if receiver := receivers(by).filter(pk=receiver_id).first():
        return receiver
    raise NotFound("There is no such callback address.")


def save_receiver(receiver: Receiver, *, by: User, renew_secret: bool = False) -> str | None:
    """Returns the signing secret if it is new. It cannot be read again later."""
    require(by, Right.ADMINISTER)
    receiver.name = one_line(receiver.name, "/name")
    receiver.url = one_line(receiver.url, "/url", 2000)
    if problem := address_problem(receiver.url):
        raise invalid("/url", problem.replace(" Enter that as the secret instead.", ""))
    secret = new_secret() if renew_secret or receiver._state.adding else None
    if secret:
        receiver.sealed_secret = sealed(secret)

    def store() -> None:
        if Receiver.objects.filter(name=receiver.name).exclude(pk=receiver.pk).exists():
            raise invalid("/name", "Another address has this name.")
        receiver.save()
        facts = {"host": origin_of(receiver.url), "secret_changed": bool(secret)}
        log.record(by.username, "receiver.saved", receiver.name, **facts)

    write(store)
    return secret


def remove_receiver(receiver: Receiver, *, by: User) -> None:
    """What is still to be sent there is dropped."""
    require(by, Right.ADMINISTER)

    def remove() -> None:
        if Receiver.objects.filter(pk=receiver.pk).delete()[0]:
            log.record(by.username, "receiver.removed", receiver.name)

    write(remove)


def set_callbacks(workflow: Workflow, wanted: Iterable[tuple[str, Occasion]], *, by: User) -> None:
    """`wanted` pairs a receiver's id with an occasion, and replaces what the workflow had."""
    require(by, Right.AUTHOR)
    pairs = list(dict.fromkeys(wanted))

    def store() -> None:
        names = dict(Receiver.objects.values_list("pk", "name"))
        if any(receiver_id not in names for receiver_id, _ in pairs):
            raise invalid("", "Callbacks go only to the addresses that an admin has allowed.")
        workflow.callbacks.all().delete()
        Callback.objects.bulk_create(
            Callback(workflow=workflow, receiver_id=receiver_id, occasion=occasion)
            for receiver_id, occasion in pairs
        )
        to = [f"{names[receiver_id]} ({occasion})" for receiver_id, occasion in pairs]
        log.record(by.username, "callbacks.changed", workflow.slug, to=to)

    write(store)


def messages(user: User) -> QuerySet[Message]:
    """Newest first."""
    require(user, Right.READ_RUNS)
    return Message.objects.select_related("receiver", "run__workflow").order_by("-id")


def resend(message_id: str, *, by: User) -> Message:
    """Send it now, under the same id, with a fresh series of retries."""
    require(by, Right.AUTHOR)
    if not (message := messages(by).filter(pk=message_id).first()):
        raise NotFound("There is no such callback.")
    if not message.run.payload_key:
        raise Conflict("This run's data was erased, so there is nothing to send.")
    message.send_at, message.attempts = timezone.now(), 0

    def store() -> None:
        Message.objects.filter(pk=message.pk).update(send_at=message.send_at, attempts=0)
        log.record(by.username, "run.callback_resent", message.run_id, to=message.receiver.name)

    write(store)
    return message
