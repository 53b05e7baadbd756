"""The audit log. What happens inside a run is in that run's journal instead."""

from agentrun_web.audit.models import Entry
from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.storage.instances import unsaved
from agentrun_web.storage.statements import inserting

# No user can have these names, since user names hold no spaces.
COMMAND_LINE = "the command line"
INSTALLATION = "the installation"


def record(actor: str, action: str, subject: str, /, **detail: Json) -> None:
    """Call it inside the change that it describes. `detail` holds no secret and no run data."""
    text = codec.encode(detail).decode()
    inserting([unsaved(Entry, actor=actor, action=action, subject=subject, detail=text)])()
