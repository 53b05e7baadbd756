"""Changing a password, and links with which an admin lets someone choose a new one."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.urls import reverse
from django.utils import timezone

from agentrun_web.accounts.access import ACCESS_CHANGED
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import PasswordReset, User
from agentrun_web.accounts.users import find_user, require_admin
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, NotFound
from agentrun_web.storage import hub
from agentrun_web.storage.writer import write

LINK_LIFETIME = timedelta(hours=24)


def change_password(user: User, password: str) -> None:
    """Ends the user's sessions, since each holds a digest of the old password."""
    hashed = make_password(password)
    write(lambda: _store(user, hashed, "password.changed"))


def reset_link(user_id: int, *, by: User | None) -> str:
    """The path of a link that replaces any earlier one. `by` is None on the command line."""
    secret = secrets.token_urlsafe(32)

    def store() -> None:
        if by:
            require_admin(by)
        user = find_user(user_id)
        if not user.is_active:
            raise Conflict(f"{user.username} is deactivated. Reactivate them first.")
        PasswordReset.objects.filter(user=user).delete()
        PasswordReset.objects.create(
            user=user, digest=digest(secret), made_by=by, expires_at=timezone.now() + LINK_LIFETIME
        )
        log.record(by.username if by else log.COMMAND_LINE, "password.link_made", user.username)

    write(store)
    return reverse("password-reset", args=[secret])


def user_of_reset_link(secret: str) -> User:
    links = PasswordReset.objects.filter(digest=digest(secret), expires_at__gt=timezone.now())
    if link := links.select_related("user").first():
        return link.user
    raise NotFound("This link has expired, or was used or replaced. Ask an admin for a new one.")


def reset_password(secret: str, password: str) -> User:
    hashed = make_password(password)
    return write(lambda: _store(user_of_reset_link(secret), hashed, "password.reset"))


def _store(user: User, hashed: str, action: str) -> User:
    user.password = hashed
    user.save(update_fields=["password"])
    PasswordReset.objects.filter(user=user).delete()
    log.record(user.username, action, user.username)
    hub.announce(ACCESS_CHANGED)
    return user
