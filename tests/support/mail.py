"""A real SMTP server on a free local port."""

import asyncio
import threading
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.server import eventually


class MailServer:
    """With a `password`, it insists on it. `received` holds each message, with its `.to`."""

    def __init__(self, password=None):
        self.password = password
        self.received = []
        self.unknown = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = self._loop.create_server(self._session, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._server.close)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def settings(self, **changes):
        """What an admin would enter for this server."""
        return {
            "host": "127.0.0.1",
            "port": self.port,
            "security": "insecure",
            "user": "mailer" if self.password else "",
            "sender": "flows@example.com",
            "recipients": ["team@example.com"],
        } | changes

    def wait_for(self, count):
        eventually(lambda: len(self.received) >= count)
        return self.received

    def _session(self):
        return SMTP(self, hostname="localhost", authenticator=self._check, auth_require_tls=False)

    def _check(self, server, session, envelope, mechanism, credentials):
        if credentials.password.decode() == self.password:
            return AuthResult(success=True)
        echo = f"535 Wrong password {credentials.password.decode()}"
        return AuthResult(success=False, handled=False, message=echo)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.password and not session.authenticated:
            return "530 Authentication required"
        if address in self.unknown:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        message.to = envelope.rcpt_tos
        self.received.append(message)
        return "250 OK"
