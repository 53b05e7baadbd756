"""Adding users."""

from django.core.exceptions import ValidationError

from agentrun_web.accounts.models import Role, User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.storage.writer import write


def add_user(name: str, roles: list[Role], password: str | None, *, by: str) -> User:
    """With no password the user can work through tokens, but cannot sign in."""
    user = User(username=name, roles=sorted({str(role) for role in roles}))
    user.set_password(password)
    try:
        user.full_clean(validate_unique=False)
    except ValidationError as error:
        raise invalid("/name", error.messages[0]) from None

    def store() -> None:
        if User.objects.filter(username__iexact=user.username).exists():
            raise Conflict(f'There is already a user named "{name}".')
        user.save()
        log.record(by, "user.added", user.username, roles=user.roles)

    write(store)
    return user
