"""`agentrun serve`: Daphne and the runner in one process."""

import argparse
import socket
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from django.conf import settings
from filelock import FileLock, Timeout

from agentrun_web.accounts.invitations import first_admin_link
from agentrun_web.actions.chores import CHORES
from agentrun_web.actions.installing import install_first_workflow
from agentrun_web.asgi import application
from agentrun_web.refusals import Conflict
from agentrun_web.runner.service import Runner
from agentrun_web.storage.migrating import migrate

_EVERY_INTERFACE = ("0.0.0.0", "::")
_BACKLOG = 1024


class _Daphne(Server):  # type: ignore[misc]
    def __init__(self, host: str, port: int) -> None:
        endpoints = build_endpoint_description_strings(host=host, port=port)
        super().__init__(application, endpoints, ready_callable=self._begin)
        self.host = host
        self.problem = ""
        self.runner = Runner(CHORES)

    def listen_success(self, port: Any) -> None:
        # Small frames would otherwise wait up to 40 ms for an acknowledgement.
        port.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port.socket.listen(_BACKLOG)
        settings.PUBLIC_URL = settings.PUBLIC_URL or _own_address(self.host, port.getHost().port)

    def listen_error(self, failure: Any) -> None:
        self.problem = failure.getErrorMessage()
        self.stop()

    def _begin(self) -> None:
        self.runner.start()
        if link := first_admin_link():
            print("Create the first admin with this one-time link:")
            print(f"\n    {settings.PUBLIC_URL}{link}\n")
        print(f"AgentRun Web is at {settings.PUBLIC_URL}/", flush=True)


def serve(arguments: argparse.Namespace) -> int:
    try:
        # A second runner would take this one's runs for crashed ones.
        only_server = FileLock(settings.DATA_DIR / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(f"Another server is already using {settings.DATA_DIR}.") from None
    with only_server:
        migrate()
        install_first_workflow()
        server = _Daphne(arguments.host, arguments.port)
        server.run()
        if server.problem:
            raise Conflict(f"{server.problem} Choose another with --port or --host.")
        server.runner.stop()
    return 0


def _own_address(host: str, port: int) -> str:
    if host in _EVERY_INTERFACE:
        settings.ALLOWED_HOSTS.append("*")
        host = "localhost"
    host = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(host)
    return f"http://{host}:{port}"
