"""The installation's keys. They live in the data folder, and every machine needs the same ones."""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable

from agentrun_web.storage.data_folder import stored_key

DJANGO = "django.key"
SECRETS = "secrets.key"
SIGNING = "signing.key"

_GENERATORS: dict[str, Callable[[], str]] = {
    DJANGO: lambda: secrets.token_urlsafe(50),
    SECRETS: lambda: urlsafe_b64encode(secrets.token_bytes(32)).decode(),
    SIGNING: lambda: secrets.token_hex(32),
}
FILES = tuple(_GENERATORS)


def key(name: str) -> str:
    return stored_key(name, _GENERATORS[name])


def generate_missing() -> None:
    """All at the start, so that a copy made at any time has them all."""
    for name in FILES:
        key(name)


def digest() -> str:
    """The secrets' key does not count, since it may be rotated."""
    return hashlib.sha256(f"{key(DJANGO)} {key(SIGNING)}".encode()).hexdigest()
