"""Adding users, and changing what they may do. Users are deactivated, never deleted."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db.models import Q

from agentrun_web.accounts.access import ACCESS_CHANGED, Right, require
from agentrun_web.accounts.models import PasswordReset, Role, User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, NotFound, invalid
from agentrun_web.storage import hub
from agentrun_web.storage.writer import write


def add_user(name: str, roles: list[Role], password: str | None, *, by: str) -> User:
    """With no password the user can work through tokens, but cannot sign in."""
    user = unsaved_user(name, roles, password)
    write(lambda: store_user(user, by=by))
    return user


def unsaved_user(name: str, roles: Iterable[str], password: str | None, email: str = "") -> User:
    """Hashing a password is slow, so it is done before the write."""
    user = User(username=name, roles=role_names(roles), email=email)
    user.set_password(password)
    try:
        user.full_clean(validate_unique=False)
    except ValidationError as error:
        raise invalid("/name", error.messages[0]) from None
    return user


def store_user(user: User, *, by: str) -> None:
    """Call it inside a write."""
    if User.objects.filter(username__iexact=user.username).exists():
        raise Conflict(f'There is already a user named "{user.username}".')
    user.save()
    log.record(by, "user.added", user.username, roles=user.roles)


def role_names(roles: Iterable[str]) -> list[str]:
    return sorted({Role(role).value for role in roles})


def find_user(user_id: int) -> User:
    if user := User.objects.filter(pk=user_id).first():
        return user
    raise NotFound("There is no such person.")


def require_admin(by: User) -> None:
    """Read afresh inside a write: two admins may be removing each other at this moment."""
    require(find_user(by.pk), Right.ADMINISTER)


def admins_who_can_sign_in() -> list[User]:
    has_way_in = ~Q(password__startswith="!") | Q(socialaccount__isnull=False)
    users = User.objects.filter(has_way_in, is_active=True).distinct()
    return [user for user in users if Role.ADMIN in user.roles]


def set_roles(user_id: int, roles: Iterable[str], *, by: User) -> None:
    chosen = role_names(roles)

    def change() -> None:
        require_admin(by)
        user = find_user(user_id)
        if chosen == user.roles:
            return
        if Role.ADMIN not in chosen:
            _step_down(user)
        log.record(by.username, "user.roles_changed", user.username, was=user.roles, now=chosen)
        User.objects.filter(pk=user.pk).update(roles=chosen)
        hub.announce(ACCESS_CHANGED)

    write(change)


def deactivate(user_id: int, *, by: User) -> None:
    """Their sessions, tokens and links end for good: reactivating brings none of them back."""

    def change() -> None:
        require_admin(by)
        user = find_user(user_id)
        if not user.is_active:
            return
        _step_down(user)
        user.is_active = False
        user.sign_in_epoch += 1
        user.save(update_fields=["is_active", "sign_in_epoch"])
        PasswordReset.objects.filter(user=user).delete()
        revoked, _ = user.tokens.all().delete()
        log.record(by.username, "user.deactivated", user.username, tokens_revoked=revoked)
        hub.announce(ACCESS_CHANGED)

    write(change)


def reactivate(user_id: int, *, by: User) -> None:
    def change() -> None:
        require_admin(by)
        user = find_user(user_id)
        if User.objects.filter(pk=user.pk, is_active=False).update(is_active=True):
            log.record(by.username, "user.reactivated", user.username)

    write(change)


def set_email(user: User, email: str) -> None:
    def change() -> None:
        if User.objects.filter(pk=user.pk).exclude(email=email).update(email=email):
            log.record(user.username, "user.email_changed", user.username)

    write(change)


def _step_down(user: User) -> None:
    if admins_who_can_sign_in() == [user]:
        raise Conflict(
            f"{user.username} is the only admin who can sign in. Make someone else an admin first."
        )
    # Otherwise a departing admin could come back through a link that they kept.
    user.invitations.all().delete()
    PasswordReset.objects.filter(made_by=user).delete()
