"""Standard operating procedures: one Markdown text, whose `##` sections steps can name."""

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit.log import record
from agentrun_web.connections import catalog
from agentrun_web.connections.models import Setting
from agentrun_web.refusals import invalid
from agentrun_web.storage.writer import write

PROCEDURES = "procedures"
LONGEST = 500_000


def read_procedures() -> str:
    return str(catalog.load().settings.get(PROCEDURES, ""))


def save_procedures(text: str, *, by: User) -> None:
    require(by, Right.ADMINISTER)
    if len(text) > LONGEST:
        raise invalid("/text", f"The procedures are longer than {LONGEST:,} characters.")

    def change() -> None:
        Setting(name=PROCEDURES, value=text.replace("\r\n", "\n")).save()
        record(by.username, "procedures.changed", "settings", characters=len(text))
        catalog.changed()

    write(change)
