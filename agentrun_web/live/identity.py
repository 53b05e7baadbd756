"""Who is on the other end of a WebSocket."""

from types import SimpleNamespace
from typing import Any, cast

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host

from agentrun_web.accounts.models import User
from agentrun_web.accounts.tokens import user_of_token
from agentrun_web.refusals import Forbidden


def user_of(scope: dict[str, Any]) -> User:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    origin = headers.get("origin")
    if origin is not None and not _is_ours(origin, headers.get("host", "")):
        raise Forbidden("A page of another origin may not listen here.")
    scheme, _, token = headers.get("authorization", "").partition(" ")
    user: object
    if scheme.lower() == "bearer":
        user = user_of_token(token)
    else:
        key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        user = get_user(cast(HttpRequest, SimpleNamespace(session=SessionStore(key))))
    if not isinstance(user, User):
        raise Forbidden("Sign in first.")
    return user


def _is_ours(origin: str, host: str) -> bool:
    """Ports count: cookies go to every port of a host, so another port is another origin."""
    if origin == settings.PUBLIC_URL:
        return bool(origin)
    known_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return known_host and origin in (f"http://{host}", f"https://{host}")
