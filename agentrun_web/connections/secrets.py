"""Secrets at rest. The key lives in the data folder, outside the database."""

from functools import cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from agentrun_web.adapters.tools.addresses import origin_of
from agentrun_web.connections.models import Connection
from agentrun_web.language import codec
from agentrun_web.storage.keys import SECRETS, key


def seal(connection: Connection, secret: str) -> str:
    return keys().encrypt(codec.encode([_owner(connection), secret])).decode() if secret else ""


def unseal(connection: Connection) -> str | None:
    """None if the key is lost, or the secret was sealed for another connection or host."""
    if not connection.sealed_secret:
        return ""
    try:
        owner, secret = codec.decode(keys().decrypt(connection.sealed_secret))
    except InvalidToken:
        return None
    return str(secret) if owner == _owner(connection) else None


def _owner(connection: Connection) -> str:
    return f"{connection.pk} {origin_of(connection.url)}"


@cache
def keys() -> MultiFernet:
    """The first line seals, and any line may unseal."""
    return MultiFernet(Fernet(line) for line in key(SECRETS).split())
