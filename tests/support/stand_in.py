"""A local HTTP server, in a thread of the test, that records requests and answers by a function."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is sent as JSON unless it is bytes."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = object()
NEVER = object()


class StandIn(ThreadingHTTPServer):
    """Answers from `script` while it lasts, and then by `respond(request)`.

    An answer is a Reply, HANG_UP, NEVER, a JSON value, or a function of the request giving one.
    """

    request_queue_size = 256

    def __init__(self, respond=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = deque()
        self.closing = threading.Event()
        if respond:
            self.respond = respond
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def respond(self, request):
        return {"echo": request.json if request.body else None}

    def will(self, *answers):
        self.script.extend(answers)

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        reply = self.server.script.popleft() if self.server.script else self.server.respond
        while callable(reply):
            reply = reply(request)
        if reply is NEVER:
            self.server.closing.wait()
        elif reply is not HANG_UP:
            with suppress(ConnectionError):
                self._send(reply if isinstance(reply, Reply) else Reply(reply))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "application/json"} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        is_raw = isinstance(reply.body, bytes)
        self.wfile.write(reply.body if is_raw else json.dumps(reply.body).encode())

    def log_message(self, *args):
        pass
