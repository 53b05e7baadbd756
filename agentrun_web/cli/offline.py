"""The commands that work on files, with no server, data folder or Django."""

import argparse
import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

Handler = Callable[[argparse.Namespace], int]


class Unusable(Exception):
    """A file or an argument that the command cannot work with."""


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    def command(name: str, about: str, *, input: str | None = None) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = commands.add_parser(name, help=about, description=about)
        if input is not None:
            parser.add_argument("doc", help="the workflow, as JSON; - is standard input")
        if input:
            parser.add_argument(
                "input", nargs="?" if input == "optional" else None, help="its input, as JSON"
            )
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        parser.set_defaults(handler=offline("documents", name.replace("-", "_")))
        return parser

    test = command("test", "run a workflow's test cases; exit 1 if any differs", input="")
    test.add_argument("cases", help="the cases, as JSON")
    test.add_argument("--cover", action="store_true", help="exit 1 if no case takes some branch")
    test.set_defaults(handler=offline("testing", "test"))
    trusted = {"action": "store_true", "help": "allow shell steps"}
    for parser in (
        command("validate", "check a workflow", input="optional"),
        run := command("run", "run a workflow here, without the server", input="needed"),
        dry_run := command("dry-run", "try every branch on stand-in values", input="optional"),
        test,
    ):
        parser.add_argument("--trusted", **trusted)  # type: ignore[arg-type]
    run.add_argument("--fixtures", metavar="FILE", help="scripted answers for tools and models")
    for parser in (run, test):
        parser.add_argument("--procedures", metavar="FILE", help="Markdown, for sopSection steps")
    dry_run.add_argument("--strict", action="store_true", help="exit 3 if some step was not run")
    command("inspect", "outline a workflow, and say what it needs", input="")
    example = command("example", "print an example workflow, or write it to a new file")
    example.add_argument("file", nargs="?")
    demo = command("demo", "run an example's scripted cases; needs no key")
    demo.add_argument("case", nargs="?")
    for parser in (example, demo):
        parser.add_argument("--name", default="support", help="which example")


def offline(module: str, function: str) -> Handler:
    """A handler from a module of this package, imported only when its command runs."""

    def handle(arguments: argparse.Namespace) -> int:
        handler: Handler = getattr(import_module(f"agentrun_web.cli.{module}"), function)
        try:
            return handler(arguments)
        except Unusable as error:
            if arguments.json:
                issue = {"path": "", "code": "DOCUMENT_INVALID", "message": str(error)}
                told = {"code": "file_invalid", "message": str(error)}
                print(
                    json.dumps(
                        {
                            "ok": False,
                            "status": "invalid",
                            "error": told,
                            "issues": [issue],
                            "warnings": [],
                        }
                    )
                )
            else:
                print(f"agentrun: {error}", file=sys.stderr)
            return 1

    return handle


def read_bytes(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise Unusable(f"{name}: {error.strerror}.") from None
