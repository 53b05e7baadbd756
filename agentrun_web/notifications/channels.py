"""Setting up a message channel: its address, what it is told, and the tool that writes to it."""

from collections.abc import Sequence

from django.conf import settings

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.connections.changes import save_connection
from agentrun_web.connections.models import Connection, Tool
from agentrun_web.language.codec import JsonObject
from agentrun_web.notifications.models import Subscription
from agentrun_web.notifications.sending import try_sending
from agentrun_web.storage.writer import write

_RESULT = {"type": "object", "properties": {"sent": {"type": "boolean"}}, "required": ["sent"]}


def save_channel(
    channel: Connection, url: str | None, wishes: JsonObject, tools: Sequence[Tool], *, by: User
) -> None:
    """A `url` of None keeps the stored one. `wishes` are the fields of its subscription."""

    def change() -> None:
        save_connection(channel, by=by, secret=url, tools=tools)
        Subscription.objects.update_or_create(channel=channel, defaults=wishes)
        log.record(by.username, "notifications.set", channel.name, **wishes)

    write(change)


def send_test(channel: Connection, *, by: User) -> str:
    """What went wrong, if anything did."""
    require(by, Right.ADMINISTER)
    text = f"{by.username} tested the channel {channel.name}.\n\n{settings.PUBLIC_URL}/\n"
    problem = try_sending(channel, "A test from AgentRun Web", text)
    write(lambda: log.record(by.username, "channel.tested", channel.name, worked=not problem))
    return problem


def message_tool(name: str, *, to_anyone: bool) -> Tool:
    """Unless `to_anyone`, the channel fixes the recipients, and no workflow can change them."""
    arguments: JsonObject = {
        "subject": {"type": "string", "maxLength": 250, "description": "One line."},
        "text": {"type": "string", "minLength": 1, "description": "The message, as plain text."},
    }
    if to_anyone:
        arguments = {"to": {"type": "string", "description": "One email address."}} | arguments
    return Tool(
        name=name,
        description="Sends an email." if to_anyone else "Sends a message to a fixed channel.",
        args_schema={
            "type": "object",
            "properties": arguments,
            "required": [name for name in arguments if name != "subject"],
            "additionalProperties": False,
        },
        result_schema=_RESULT,
    )
