"""A stand-in for a tool that acts. It records every request, and can hold or refuse any."""

import json
import threading
from collections import defaultdict, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    args: dict
    key: str


class Bank(ThreadingHTTPServer):
    """`/NAME` answers `{"done": args}`, unless `hold` or `answer` has said otherwise."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received = defaultdict(list)
        self.statuses = defaultdict(deque)
        self.holds = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def connect(self, api, name, **fields):
        api.add_tool(name, f"http://127.0.0.1:{self.server_port}/{name}", **fields)
        return name

    def hold(self, name):
        self.holds[name] = threading.Event()

    def release(self, name):
        self.holds.pop(name).set()

    def answer(self, name, *statuses):
        """The statuses of the next replies."""
        self.statuses[name].extend(statuses)

    def args(self, name):
        return [request.args for request in self.received[name]]

    def __exit__(self, *error):
        for name in list(self.holds):
            self.release(name)
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name = self.path[1:]
        args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hold = self.server.holds.get(name)
        self.server.received[name].append(Received(args, self.headers["Idempotency-Key"]))
        if hold:
            hold.wait()
        statuses = self.server.statuses[name]
        body = json.dumps({"done": args}).encode()
        with suppress(ConnectionError):
            self.send_response(statuses.popleft() if statuses else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass
