"""A mail server's settings, as the address that Apprise takes."""

from urllib.parse import parse_qs, quote, urlencode, urlsplit

from agentrun_web.connections.models import Connection
from agentrun_web.connections.secrets import unseal
from agentrun_web.language.codec import JsonObject

_WHO_GETS_THE_PASSWORD = ("host", "port", "security", "user")


def email_url(server: JsonObject, password: str) -> str:
    query = {
        # Named outright, or Apprise would choose a well-known server by the sender's domain.
        "smtp": server["host"],
        "mode": server["security"],
        "from": server["sender"],
        "to": ",".join(server["recipients"]),
        "user": server["user"],
        "pass": password,
    }
    given = urlencode({name: value for name, value in query.items() if value}, quote_via=quote)
    return f"mailto://{server['host']}:{server['port']}?{given}"


def stored_password(channel: Connection, server: JsonObject) -> str:
    """Empty if `server` is not the one that the password was entered for."""
    before = channel.config.get("email", {})
    if any(before.get(name) != server[name] for name in _WHO_GETS_THE_PASSWORD):
        return ""
    return parse_qs(urlsplit(unseal(channel) or "").query).get("pass", [""])[0]
