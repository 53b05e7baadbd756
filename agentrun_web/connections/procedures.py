"""Standard operating procedures: one Markdown text, whose `##` sections steps can name."""

import hashlib

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit.log import record
from agentrun_web.connections import catalog
from agentrun_web.connections.models import Setting
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.storage.writer import write

PROCEDURES = "procedures"
LONGEST = 500_000


def read_procedures() -> str:
    return str(catalog.load().settings.get(PROCEDURES, ""))


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def save_procedures(text: str, based_on: str, *, by: User) -> None:
    """`based_on` is the fingerprint of the text that was edited."""
    require(by, Right.ADMINISTER)
    if len(text) > LONGEST:
        raise invalid("/text", f"The procedures are longer than {LONGEST:,} characters.")

    def change() -> None:
        stored, _ = Setting.objects.get_or_create(name=PROCEDURES, defaults={"value": ""})
        if fingerprint(stored.value) != based_on:
            raise Conflict("Someone else has changed these meanwhile. Copy your text and reload.")
        stored.value = text.replace("\r\n", "\n")
        stored.save()
        record(by.username, "procedures.changed", "settings", fingerprint=fingerprint(stored.value))
        catalog.changed()

    write(change)
