"""One-time links that make a user. Nobody can sign up without one."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from agentrun_web.accounts import users
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import Invitation, Role, User
from agentrun_web.audit import log
from agentrun_web.refusals import NotFound
from agentrun_web.storage.writer import write

LIFETIME = timedelta(days=7)


def first_admin_link() -> str | None:
    """A fresh link's path, which voids the last one. None once an admin can sign in."""

    def renew() -> str | None:
        Invitation.objects.filter(invited_by=None).delete()
        if users.admins_who_can_sign_in():
            return None
        return _new_link([Role.ADMIN], "", by=None)

    return write(renew)


def invite(roles: Iterable[str], email: str = "", *, by: User) -> str:
    """The path of the link, which cannot be read again later."""

    def store() -> str:
        users.require_admin(by)
        return _new_link(roles, email, by=by)

    return write(store)


def withdraw_invitation(invitation_id: int, *, by: User) -> None:
    def withdraw() -> None:
        users.require_admin(by)
        invitation = Invitation.objects.filter(pk=invitation_id).first()
        if invitation is None:
            raise NotFound("This invitation has been used or withdrawn already.")
        log.record(by.username, "invitation.withdrawn", _subject(invitation))
        invitation.delete()

    write(withdraw)


def find_invitation(link_digest: str) -> Invitation:
    invitation = Invitation.objects.select_related("invited_by").filter(digest=link_digest).first()
    if (
        invitation is None
        or invitation.expired
        or (invitation.invited_by is None and users.admins_who_can_sign_in())
    ):
        raise NotFound(
            "This link has been used, withdrawn or replaced, or it has expired. "
            "Ask an admin for a new one, or sign in if you have an account."
        )
    return invitation


def accept(link_digest: str, name: str, email: str, password: str | None) -> User:
    user = users.unsaved_user(name, find_invitation(link_digest).roles, password, email)

    def join() -> None:
        invitation = find_invitation(link_digest)
        inviter = invitation.invited_by
        users.store_user(user, by=inviter.username if inviter else log.INSTALLATION)
        log.record(user.username, "invitation.accepted", _subject(invitation))
        invitation.delete()

    write(join)
    return user


def _new_link(roles: Iterable[str], email: str, *, by: User | None) -> str:
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        digest=digest(secret),
        roles=users.role_names(roles),
        email=email,
        invited_by=by,
        expires_at=timezone.now() + LIFETIME,
    )
    actor = by.username if by else log.INSTALLATION
    log.record(actor, "invitation.created", _subject(invitation), roles=invitation.roles)
    return reverse("join", args=[secret])


def _subject(invitation: Invitation) -> str:
    return f"invitation {invitation.pk}"
