"""API tokens."""

import hashlib
import secrets

from agentrun_web.accounts.models import Token, User
from agentrun_web.audit import log
from agentrun_web.storage.writer import write


def create_token(user: User, name: str = "", *, by: str) -> str:
    """The token itself, which cannot be read again later."""
    secret = f"agr_{secrets.token_urlsafe(32)}"

    def store() -> None:
        Token.objects.create(user=user, name=name, digest=_digest(secret))
        log.record(by, "token.created", user.username, name=name)

    write(store)
    return secret


def user_of_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
