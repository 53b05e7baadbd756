"""Every change to a connection or a tool, with its permission check and its audit entry."""

from collections.abc import Sequence

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit.log import record
from agentrun_web.connections import catalog, checks
from agentrun_web.connections.models import Connection, Setting, Tool
from agentrun_web.connections.secrets import seal, unseal
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.storage.writer import write


def save_connection(
    connection: Connection, *, by: User, secret: str | None = None, tools: Sequence[Tool] = ()
) -> None:
    """A `secret` of None keeps the stored one, and an empty one removes it."""
    require(by, Right.ADMINISTER)
    checks.check_connection(connection, secret)
    for tool in tools:
        tool.connection = connection
        checks.check_tool(tool)
    if secret is None and unseal(connection) is None:
        raise invalid("/secret", "Enter the secret again. It is never carried over to a new host.")
    write(lambda: store_connection(connection, by.username, secret, tools))


def store_connection(
    connection: Connection, actor: str, secret: str | None, tools: Sequence[Tool]
) -> None:
    """Call it inside a write."""
    checks.check_name_is_free(connection)
    before = Connection.objects.filter(pk=connection.pk).first()
    if connection.pk and (before is None or before.revision != connection.revision):
        raise Conflict("Someone else has changed this meanwhile. Reload the page to see how.")
    connection.revision = next_revision()
    connection.save()
    if secret is not None:
        connection.sealed_secret = seal(connection, secret)
        connection.save(update_fields=["sealed_secret"])
    if before and _destination(before) != _destination(connection):
        # Its tools now do something else, so approvals given for them no longer hold.
        Tool.objects.filter(connection=connection).update(revision=connection.revision)
    record(
        actor,
        "connection.changed" if before else "connection.added",
        connection.name,
        kind=connection.kind,
        secret_changed=secret is not None and bool(secret or before),
        workflows=connection.only_for if connection.is_limited else None,
    )
    for tool in tools:
        tool.connection = connection
        _store_tool(tool, actor)
    catalog.changed()


def save_tools(tools: Sequence[Tool], *, by: User) -> None:
    require(by, Right.ADMINISTER)
    for tool in tools:
        checks.check_tool(tool)

    def change() -> None:
        for tool in tools:
            if tool.pk and not Tool.objects.filter(pk=tool.pk, revision=tool.revision).exists():
                raise Conflict(
                    "Someone else has changed this meanwhile. Reload the page to see how."
                )
            _store_tool(tool, by.username)
        catalog.changed()

    write(change)


def remove(thing: Connection | Tool, *, by: User) -> None:
    require(by, Right.ADMINISTER)

    def change() -> None:
        record(by.username, f"{type(thing).__name__.lower()}.removed", thing.name)
        thing.delete()
        catalog.changed()

    write(change)


def next_revision() -> int:
    counter, _ = Setting.objects.get_or_create(name="revision", defaults={"value": 0})
    counter.value += 1
    counter.save()
    return int(counter.value)


def _store_tool(tool: Tool, actor: str) -> None:
    if Tool.objects.filter(name=tool.name).exclude(pk=tool.pk).exists():
        raise Conflict(f'There is already a tool named "{tool.name}".', path="/name")
    action = "tool.changed" if tool.pk else "tool.added"
    tool.revision = next_revision()
    tool.save()
    record(
        actor,
        action,
        tool.name,
        revision=tool.revision,
        safety=tool.safety,
        needs_approval=tool.needs_approval,
        workflows=tool.only_for if tool.is_limited else None,
    )


def _destination(connection: Connection) -> tuple[object, ...]:
    return connection.url, connection.config, connection.sealed_secret
