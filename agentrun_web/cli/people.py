import argparse
import json
import sys
from getpass import getpass

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from agentrun_web.accounts.models import Role, User
from agentrun_web.accounts.tokens import create_token
from agentrun_web.accounts.users import add_user
from agentrun_web.audit.log import COMMAND_LINE
from agentrun_web.refusals import NotFound, invalid
from agentrun_web.storage.migrating import migrate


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
    migrate()
    user = User.objects.filter(username__iexact=arguments.name, is_active=True).first()
    if user is None:
        raise NotFound(f'There is no active user "{arguments.name}". Try `agentrun user add`.')
    token = create_token(user, by=COMMAND_LINE)
    print(json.dumps({"name": user.username, "token": token}) if arguments.json else token)
    return 0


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
