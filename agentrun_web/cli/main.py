"""The `agentrun` command. Each group of commands imports what it needs only when it runs."""

import argparse
import io
import sys
from typing import NoReturn

from agentrun_web.cli import offline, server, verify


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse exits with 2, which here means "escalated".
        self.print_usage(sys.stderr)
        self.exit(1, f"{self.prog}: {message}\n")


def main() -> None:
    parser = _Parser(prog="agentrun", description="Design, run, review and audit agent workflows.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    server.add_commands(commands)
    offline.add_commands(commands)
    verify.add_commands(commands)
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack some of a user's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(arguments.handler(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
