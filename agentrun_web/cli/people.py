import argparse
import json
import sys
from datetime import timedelta
from getpass import getpass

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone

from agentrun_web.accounts.models import Role, User
from agentrun_web.accounts.passwords import reset_link
from agentrun_web.accounts.tokens import create_token
from agentrun_web.accounts.users import add_user
from agentrun_web.audit.log import COMMAND_LINE
from agentrun_web.refusals import NotFound, invalid
from agentrun_web.storage.migrating import migrate
from agentrun_web.workflows.versions import find_startable

_LONGEST_TOKEN_DAYS = 36_500


def add(arguments: argparse.Namespace) -> int:
    migrate()
    password = _ask_password() if sys.stdin.isatty() else None
    roles = [Role(role) for role in arguments.roles]
    user = add_user(arguments.name, roles, password, by=COMMAND_LINE)
    if arguments.json:
        print(json.dumps({"name": user.username, "roles": user.roles}))
    else:
        signing_in = "" if password else " With no password, they can use API tokens only."
        print(f"Added {user.username} as {' and '.join(user.roles)}.{signing_in}")
    return 0


def issue_token(arguments: argparse.Namespace) -> int:
    user = active_user(arguments.name)
    if arguments.days is not None and not 1 <= arguments.days <= _LONGEST_TOKEN_DAYS:
        raise invalid("", f"--days must be from 1 to {_LONGEST_TOKEN_DAYS:,}.")
    expires_at = timezone.now() + timedelta(arguments.days) if arguments.days else None
    only = {find_startable(slug, by=user).pk: slug for slug in arguments.workflow}
    token = create_token(user, by=COMMAND_LINE, expires_at=expires_at, only_workflows=only)
    print(json.dumps({"name": user.username, "token": token}) if arguments.json else token)
    return 0


def password_link(arguments: argparse.Namespace) -> int:
    link = settings.PUBLIC_URL + reset_link(active_user(arguments.name).pk, by=None)
    if arguments.json:
        print(json.dumps({"link": link}))
    else:
        print(f"Open this on your server within 24 hours, to choose a password:\n{link}")
    return 0


def active_user(name: str) -> User:
    migrate()
    if user := User.objects.filter(username__iexact=name, is_active=True).first():
        return user
    raise NotFound(f'There is no active user "{name}". Try `agentrun user add`.')


def _ask_password() -> str | None:
    if not (password := getpass("Password (empty for API use only): ")):
        return None
    try:
        validate_password(password)
    except ValidationError as error:
        raise invalid("", " ".join(error.messages)) from None
    if getpass("Password again: ") != password:
        raise invalid("", "The two passwords differ.")
    return password
