"""A real `agentrun serve` process, and its API as each role sees it."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time

import httpx2
from websockets.sync.client import connect

from tests.support.shared import REPOSITORY

AGENTRUN = [sys.executable, "-m", "agentrun_web"]
PATIENCE_S = 60
_slugs = itertools.count(1)


def eventually(probe, patience_s=PATIENCE_S):
    """The first truthy value of `probe()`."""
    deadline = time.monotonic() + patience_s
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def seed(folder):
    """Make a migrated data folder with the users of seed.py. Returns their credentials."""
    environment = os.environ | {"AGENTRUN_DATA_DIR": str(folder)}
    command = [sys.executable, "-m", "tests.support.seed"]
    return json.loads(subprocess.check_output(command, env=environment, cwd=REPOSITORY))


class Server:
    def __init__(self, folder, people=None, environment=None, command=AGENTRUN):
        self.folder = folder
        self.people = people or {}
        self.environment = os.environ | {"AGENTRUN_DATA_DIR": str(folder)} | (environment or {})
        self.command = command
        self.port = 0
        self.process = None
        self._log = folder.with_suffix(".log")
        self._clients = {}

    @classmethod
    def from_seed(cls, seeded, folder, environment=None):
        source, people = seeded
        shutil.copytree(source, folder)
        return cls(folder, people, environment)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        """All that the latest process has printed."""
        return self._log.read_text()

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port)],
                env=self.environment,
                cwd=self.folder.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.port = int(eventually(self._announced_port))
        return self

    def _announced_port(self):
        assert self.process.poll() is None, self.output
        found = re.search(r"is at http://127.0.0.1:(\d+)/", self.output)
        return found and found[1]

    def kill(self):
        """`kill -9`."""
        self.process.kill()
        self._ended()

    def stop(self):
        self.process.terminate()
        self._ended()

    def _ended(self):
        self.process.wait(PATIENCE_S)
        while self._clients:
            self._clients.popitem()[1].close()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def cli(self, *arguments):
        return subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            input="",
        )

    def api(self, user="admin"):
        if user not in self._clients:
            self._clients[user] = Api(self.url, self.people[user]["token"])
        return self._clients[user]

    def socket(self, path, user="admin", **options):
        headers = {"Authorization": f"Bearer {self.people[user]['token']}"} if user else {}
        headers |= options.pop("headers", {})
        address = f"ws://127.0.0.1:{self.port}{path}"
        return connect(address, additional_headers=headers, max_size=None, proxy=None, **options)


class Api(httpx2.Client):
    """The plain HTTP methods, and shorthands that insist on success."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=90, trust_env=False)

    def ok(self, method, path, body=None, **options):
        response = self.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json()

    def all(self, path):
        items = []
        while path:
            page = self.ok("GET", path)
            items += page["items"]
            path = page["next"]
        return items

    def add_tool(self, name, url, **fields):
        return self.ok("POST", "/tools", {"name": name, "kind": "http", "url": url, **fields})

    def publish(self, document, slug=None):
        """Returns the new workflow's slug."""
        slug = slug or f"flow-{next(_slugs)}"
        return self.ok("POST", "/workflows", {"slug": slug, "document": document})["slug"]

    def start(self, slug, run_input=None, wait=PATIENCE_S, **fields):
        """The run, by default once it has ended or is waiting."""
        body = {"input": {} if run_input is None else run_input, **fields}
        return self.ok("POST", f"/workflows/{slug}/runs?wait={wait}", body)

    def settled(self, run):
        return self.ok("GET", f"/runs/{run['id']}?wait={PATIENCE_S}")

    def finished(self, run):
        eventually(lambda: self.settled(run)["status"] not in ("queued", "running", "waiting"))
        return self.settled(run)

    def events(self, run, *types):
        events = self.all(f"/runs/{run['id']}/events")
        return [event for event in events if not types or event["type"] in types]

    def open_reviews(self, run):
        return self.all(f"/reviews?status=open&run={run['id']}")

    def decide(self, review, decision="approve", **fields):
        return self.ok(
            "POST", f"/reviews/{review['id']}/decision", {"decision": decision, **fields}
        )
