"""The commands that use the data folder: serving, working, people and upkeep."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

Handler = Callable[[argparse.Namespace], int]


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    serve = commands.add_parser(
        "serve", help="serve pages, the API and WebSockets; on SQLite, execute runs too"
    )
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    serve.add_argument("--port", default=8000, type=int, help="0 takes any free port")
    serve.add_argument("--worker", action="store_true", help="on Postgres, execute runs too")
    serve.set_defaults(handler=_serve)
    worker = commands.add_parser("worker", help="execute runs from Postgres")
    worker.set_defaults(handler=with_django("working", "work"))

    user = commands.add_parser("user", help="manage users").add_subparsers(required=True)
    add = user.add_parser("add", help="add a user; asks for a password on a terminal")
    add.add_argument("name")
    add.add_argument(
        "--role",
        dest="roles",
        required=True,
        nargs="+",
        action="extend",
        choices=["admin", "author", "reviewer", "auditor"],
    )
    add.add_argument("--json", action="store_true")
    add.set_defaults(handler=with_django("people", "add"))
    reset = user.add_parser("password-link", help="print a link with which to set a new password")
    reset.add_argument("name")
    reset.add_argument("--json", action="store_true")
    reset.set_defaults(handler=with_django("people", "password_link"))

    token = commands.add_parser("token", help="manage API tokens").add_subparsers(required=True)
    create = token.add_parser("create", help="print a new API token for a user")
    create.add_argument("name")
    create.add_argument("--days", type=int, help="expire after this many days")
    create.add_argument(
        "--workflow",
        action="append",
        default=[],
        metavar="SLUG",
        help="may only start this workflow and read the runs that it started; repeatable",
    )
    create.add_argument("--json", action="store_true")
    create.set_defaults(handler=with_django("people", "issue_token"))
    _add_upkeep(commands)


def _add_upkeep(commands: "argparse._SubParsersAction[Any]") -> None:
    def add(name: str, function: str, purpose: str) -> argparse.ArgumentParser:
        command: argparse.ArgumentParser = commands.add_parser(name, help=purpose)
        command.add_argument("--json", action="store_true")
        command.set_defaults(handler=with_django("upkeep", function))
        return command

    add("backup", "back_up", "write data and keys to one file, even while serving").add_argument(
        "file"
    )
    add("restore", "restore", "fill an empty installation from a backup").add_argument("file")
    resume = add("resume-restored", "resume_restored", "let every run that a restore paused go on")
    resume.add_argument("admin", help="the name of the admin who answers for it")
    migrate = add("migrate", "migrate", "bring the database up to date, as `serve` does")
    migrate.add_argument("--restored", action="store_true", help=argparse.SUPPRESS)
    add("move-to-postgres", "move_to_postgres", "move the data from SQLite to DATABASE_URL")
    add("adopt-keys", "adopt_keys", "use new keys for a Postgres database whose own are lost")


def _serve(arguments: argparse.Namespace) -> int:
    import asyncio

    import uvloop

    # Daphne makes its event loop as it is imported.
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
    return with_django("serving", "serve")(arguments)


def with_django(module: str, function: str) -> Handler:
    """A handler from a module of this package that can be imported only once Django is set up."""

    def handle(arguments: argparse.Namespace) -> int:
        import django
        from django.core.exceptions import ImproperlyConfigured
        from django.db import OperationalError

        from agentrun_web.refusals import Refusal

        os.environ["DJANGO_SETTINGS_MODULE"] = "agentrun_web.settings"
        try:
            django.setup()
            handler: Handler = getattr(import_module(f"agentrun_web.cli.{module}"), function)
            return handler(arguments)
        except (ImproperlyConfigured, OperationalError, OSError, Refusal) as error:
            if getattr(arguments, "json", False):
                print(json.dumps({"error": str(error)}))
            else:
                print(f"agentrun: {error}", file=sys.stderr)
            return 1

    return handle
