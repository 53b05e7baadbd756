"""API tokens."""

import secrets
from collections.abc import Mapping
from datetime import datetime
from functools import cache

from agentrun_web.accounts.access import ACCESS_CHANGED, Right, may
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import Token, User
from agentrun_web.audit import log
from agentrun_web.refusals import NotFound
from agentrun_web.storage import hub
from agentrun_web.storage.gathering import Gathered
from agentrun_web.storage.lookups import Lookup
from agentrun_web.storage.writer import write

_BY_DIGEST = Lookup(lambda: Token.objects.select_related("user"), "digest")


def create_token(
    user: User,
    name: str = "",
    *,
    by: str,
    expires_at: datetime | None = None,
    only_workflows: Mapping[int, str] | None = None,
) -> str:
    """The token itself, which cannot be read again later. `only_workflows` has slugs by id."""
    only = only_workflows or {}
    secret = f"agr_{secrets.token_urlsafe(32)}"

    def store() -> None:
        user.tokens.create(
            name=name, digest=digest(secret), expires_at=expires_at, only_workflows=list(only)
        )
        expiry = expires_at.isoformat() if expires_at else None
        limit = {"only_starts": list(only.values())} if only else {}
        log.record(by, "token.created", user.username, name=name, expires_at=expiry, **limit)

    write(store)
    return secret


def revoke_token(token_id: int, *, by: User) -> Token:
    """People revoke their own tokens, and admins anyone's."""

    def revoke() -> Token:
        tokens = Token.objects.all() if may(by, Right.ADMINISTER) else by.tokens.all()
        token = tokens.select_related("user").filter(pk=token_id).first()
        if token is None:
            raise NotFound("There is no such token. It may have been revoked already.")
        token.delete()
        log.record(by.username, "token.revoked", token.user.username, name=token.name)
        hub.announce(ACCESS_CHANGED)
        return token

    return write(revoke)


def user_of_token(secret: str) -> User | None:
    token = _BY_DIGEST.first(digest(secret))
    if token is None or token.expired or not token.user.is_active:
        return None
    token.user.limited_by = token if token.only_workflows else None
    return token.user


def _users_of(secrets: list[str]) -> list[User | None]:
    return list(map(cache(user_of_token), secrets))


bearer_of = Gathered(_users_of).ask
"""`user_of_token` for async code. Callers may share the user, and so must not change it."""
