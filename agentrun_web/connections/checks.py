"""What a connection or a tool must satisfy before it is stored."""

import re

from agentrun_web.adapters.redaction import SHORTEST_SECRET
from agentrun_web.adapters.tools.addresses import address_problem
from agentrun_web.connections.models import MODEL_KINDS, Connection, Kind, Tool
from agentrun_web.language.codec import Json
from agentrun_web.language.schemas import misfits
from agentrun_web.refusals import invalid

_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.:/-]{0,99}")
_MODEL_NAME = re.compile(r"[a-z][a-z0-9_:.-]{0,99}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_OUR_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "idempotency-key"}
_SECRET_HEADER = re.compile(r"authorization|cookie|api-?key|token|secret|password", re.IGNORECASE)
_WITHOUT_ADDRESS = (Kind.PYTHON, Kind.PYTHON_AGENT, Kind.KNOWLEDGE, Kind.MESSAGE)


def check_connection(connection: Connection, secret: str | None) -> None:
    if connection.is_model and not _MODEL_NAME.fullmatch(connection.name):
        raise invalid("/name", "Use lower-case letters, digits and _ . - and start with a letter.")
    if connection.kind not in _WITHOUT_ADDRESS and (problem := address_problem(connection.url)):
        raise invalid("/url", problem)
    _check_headers(connection.config.get("headers", {}))
    how, name = connection.config.get("auth"), connection.config.get("auth_name", "")
    if how in ("header", "query") and (
        not _HEADER_NAME.fullmatch(name) or name.lower() in _OUR_HEADERS
    ):
        raise invalid("/auth_name", "Give the name under which the service expects the secret.")
    if secret:
        _check_secret(connection, secret)


def check_name_is_free(connection: Connection) -> None:
    """Models are named by steps, so no two may share a name."""
    models = Connection.objects.filter(kind__in=MODEL_KINDS).exclude(pk=connection.pk)
    if connection.is_model and models.filter(name=connection.name).exists():
        raise invalid("/name", f'There is already a model named "{connection.name}".')


def check_tool(tool: Tool) -> None:
    if not _TOOL_NAME.fullmatch(tool.name):
        rule = "letters, digits and _ . : / - only, starting with a letter"
        raise invalid("/name", f'"{tool.name[:100]}" cannot name a tool. Use up to 100 {rule}.')
    _check_schema("/args_schema", tool.args_schema)
    _check_schema("/result_schema", tool.result_schema)
    _check_headers(tool.config.get("headers", {}))
    if path := tool.config.get("path"):
        if not path.startswith(("/", "?")):
            raise invalid("/path", "The path must start with a /.")
        if problem := address_problem(tool.connection.url + path):
            raise invalid("/path", problem)


def _check_secret(connection: Connection, secret: str) -> None:
    if len(secret) < SHORTEST_SECRET:
        why = "or it could not be told from ordinary text and kept out of the records"
        raise invalid("/secret", f"A secret needs at least {SHORTEST_SECRET} characters, {why}.")
    if not secret.isprintable():
        raise invalid("/secret", "The secret holds a line break or an invisible character.")
    if connection.kind == Kind.MESSAGE:
        from agentrun_web.adapters.tools.message import is_channel

        if not is_channel(secret):
            raise invalid("/secret", "That is not an address of a channel that we can send to.")
    elif connection.config.get("auth") == "basic":
        if ":" not in secret:
            raise invalid("/secret", "Write the user name and password as name:password.")
    elif not secret.isascii():
        raise invalid("/secret", "The secret holds a character that a key cannot have.")


def _check_headers(headers: dict[str, str]) -> None:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or not (value.isascii() and value.isprintable()):
            raise invalid("/headers", f'"{name}" is not a header that can be sent.')
        if name.lower() in _OUR_HEADERS:
            raise invalid("/headers", f"{name} is set for you on each call.")
        if _SECRET_HEADER.search(name):
            raise invalid("/headers", f"Enter {name} as the secret, so that it is kept safe.")


def _check_schema(place: str, schema: Json) -> None:
    if not isinstance(schema, dict):
        raise invalid(place, "A schema is a JSON object.")
    try:
        misfits(schema, None)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise invalid(place, f"This is not a usable JSON Schema: {cause}") from None
