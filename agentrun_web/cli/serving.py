"""`agentrun serve`: Daphne, and on SQLite the runner in the same process."""

import argparse
import socket
from contextlib import nullcontext
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from django.conf import settings

from agentrun_web.accounts.invitations import first_admin_link
from agentrun_web.actions.chores import CHORES
from agentrun_web.actions.installing import install_first_workflow
from agentrun_web.asgi import application
from agentrun_web.cli.large_bodies import bound_bodies
from agentrun_web.cli.large_frames import PatientSocket
from agentrun_web.refusals import Conflict
from agentrun_web.runner.service import Runner
from agentrun_web.storage import hub
from agentrun_web.storage.data_folder import has_sqlite_data, only_server
from agentrun_web.storage.migrating import migrate
from agentrun_web.storage.models import Installation, live_workers

_EVERY_INTERFACE = ("0.0.0.0", "::")
_BACKLOG = 1024


class _Daphne(Server):  # type: ignore[misc]
    def __init__(self, host: str, port: int, runner: Runner | None) -> None:
        endpoints = build_endpoint_description_strings(host=host, port=port)
        super().__init__(application, endpoints, ready_callable=self._begin)
        self.host = host
        self.address = self.problem = ""
        self.runner = runner

    def listen_success(self, port: Any) -> None:
        # Small frames would otherwise wait up to 40 ms for an acknowledgement.
        port.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port.socket.listen(_BACKLOG)
        bound_bodies(port.factory)
        self.ws_factory.protocol = PatientSocket
        self.address = _own_address(self.host, port.getHost().port)
        settings.PUBLIC_URL = settings.GIVEN_URL or self.address

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message["type"] == "websocket.send":
            await protocol.has_room.wait()

    def listen_error(self, failure: Any) -> None:
        self.problem = failure.getErrorMessage()
        self.stop()

    def _begin(self) -> None:
        hub.hear_other_processes()
        if self.runner:
            self.runner.start()
        elif not live_workers().exists():
            print("No worker is running yet. Runs wait until you start `agentrun worker`.")
        Installation.objects.update(address=settings.PUBLIC_URL)
        if link := first_admin_link():
            print("Create the first admin with this one-time link:")
            print(f"\n    {settings.PUBLIC_URL}{link}\n")
        if settings.GIVEN_URL:
            print(f"The server listens on {self.address}/")
        print(f"AgentRun Web is at {settings.PUBLIC_URL}/", flush=True)


def serve(arguments: argparse.Namespace) -> int:
    with nullcontext() if settings.ON_POSTGRES else only_server():
        migrate()
        if settings.ON_POSTGRES and has_sqlite_data():
            print("The data in SQLite is not in use. `agentrun move-to-postgres` brings it over.")
        install_first_workflow()
        runner = Runner(CHORES) if arguments.worker or not settings.ON_POSTGRES else None
        server = _Daphne(arguments.host, arguments.port, runner)
        server.run()
        if server.problem:
            raise Conflict(f"{server.problem} Choose another with --port or --host.")
        if runner:
            runner.stop()
    return 0


def _own_address(host: str, port: int) -> str:
    if host in _EVERY_INTERFACE:
        if not settings.GIVEN_URL:
            settings.ALLOWED_HOSTS.append("*")
        host = "localhost"
    host = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(host)
    return f"http://{host}:{port}"
