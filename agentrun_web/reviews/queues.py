"""Queues and their members."""

from collections.abc import Iterable

from django.db.models import Q

from agentrun_web.accounts.access import ACCESS_CHANGED, Right, may, require
from agentrun_web.accounts.models import Role, User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, NotFound
from agentrun_web.reviews.models import DEFAULT_QUEUE, Queue
from agentrun_web.storage import hub
from agentrun_web.storage.writer import write


def queue_names_of(user: User) -> list[str]:
    theirs = Queue.objects.filter(Q(has_every_reviewer=True) | Q(members=user))
    return list(theirs.values_list("name", flat=True).distinct())


def members_of(name: str) -> list[User]:
    """Those who work in it. A queue that does not exist, or has nobody, falls to the admins."""
    people = [one for one in User.objects.order_by("username") if may(one, Right.REVIEW)]
    admins = [one for one in people if Role.ADMIN in one.roles]
    if (queue := Queue.objects.filter(name=name).first()) is None:
        return admins
    chosen = set(queue.members.values_list("pk", flat=True))
    return [one for one in people if queue.has_every_reviewer or one.pk in chosen] or admins


def find_queue(queue_id: int) -> Queue:
    if queue := Queue.objects.filter(pk=queue_id).first():
        return queue
    raise NotFound("There is no such queue.")


def save_queue(queue: Queue, members: Iterable[User], *, by: User) -> None:
    require(by, Right.ADMINISTER)

    def store() -> None:
        if Queue.objects.filter(name=queue.name).exclude(pk=queue.pk).exists():
            raise Conflict(f'There is already a queue "{queue.name}".', path="/name")
        action = "queue.changed" if queue.pk else "queue.added"
        queue.save()
        queue.members.set(members)
        rules = {
            name: getattr(queue, name)
            for name in ("has_every_reviewer", "allows_bulk", "bars_starter")
        }
        log.record(
            by.username, action, queue.name, members=[one.username for one in members], **rules
        )
        hub.announce(ACCESS_CHANGED)

    write(store)


def remove_queue(queue: Queue, *, by: User) -> None:
    """Its open cases fall to the admins."""
    require(by, Right.ADMINISTER)
    if queue.name == DEFAULT_QUEUE:
        raise Conflict("The default queue cannot be removed.")

    def store() -> None:
        log.record(by.username, "queue.removed", queue.name)
        queue.delete()
        hub.announce(ACCESS_CHANGED)

    write(store)
