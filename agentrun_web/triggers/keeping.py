"""What webhooks and schedules share: finding, naming and removing them; and sealing secrets."""

from typing import TypeVar

from cryptography.fernet import InvalidToken

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.connections.secrets import keys
from agentrun_web.refusals import Forbidden, NotFound, invalid
from agentrun_web.storage.writer import write
from agentrun_web.triggers.models import Schedule, Webhook

Kept = TypeVar("Kept", Webhook, Schedule)


def find_trigger(model: type[Kept], trigger_id: str, *, by: User) -> Kept:
    require(by, Right.READ_RUNS)
    if found := model.objects.select_related("workflow", "owner").filter(pk=trigger_id).first():
        return found
    raise NotFound(f"There is no such {model._meta.model_name}.")


def remove_trigger(trigger: Webhook | Schedule, *, by: User) -> None:
    require(by, Right.AUTHOR)
    action = f"{trigger._meta.model_name}.removed"

    def remove() -> None:
        if type(trigger).objects.filter(pk=trigger.pk).delete()[0]:
            log.record(by.username, action, trigger.workflow.slug, name=trigger.name)

    write(remove)


def store_trigger(
    trigger: Webhook | Schedule, fields: list[str], by: User, **facts: object
) -> None:
    """Call it inside a write. Of an existing one, only these `fields` change."""
    kind, trigger.owner = trigger._meta.model_name, by
    changes = {name: getattr(trigger, name) for name in ("name", "is_on", "owner", *fields)}
    if trigger._state.adding:
        trigger.save(force_insert=True)
    elif not type(trigger).objects.filter(pk=trigger.pk).update(**changes):
        raise NotFound(f"This {kind} has just been removed.")
    facts = {"name": trigger.name, "switched": "on" if trigger.is_on else "off"} | facts
    log.record(by.username, f"{kind}.saved", trigger.workflow.slug, **facts)


def acting_owner(trigger: Webhook | Schedule) -> User:
    if not may(trigger.owner, Right.AUTHOR):
        raise Forbidden(
            "Whoever saved this last may no longer start runs. An author must save it again."
        )
    return trigger.owner


def one_line(text: str, pointer: str, most: int = 100, *, is_needed: bool = True) -> str:
    text = text.strip()
    if len(text) > most or not text.isprintable() or (is_needed and not text):
        raise invalid(pointer, f"Write one line of {int(is_needed)} to {most:,} characters.")
    return text


def sealed(secret: str) -> str:
    return keys().encrypt(secret.encode()).decode()


def unsealed(token: str) -> str:
    """Empty if there is none, or the key that sealed it is lost."""
    try:
        return keys().decrypt(token).decode()
    except InvalidToken:
        return ""
