"""A real `agentrun serve` process, with a worker on Postgres, and its API as each role sees it."""

import itertools
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import httpx2
from websockets.sync.client import connect

from tests.support import postgres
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


def freeze(process):
    """Returns once every thread has stopped, which on a busy machine takes a while."""
    process.send_signal(signal.SIGSTOP)
    threads = Path(f"/proc/{process.pid}/task")
    eventually(lambda: all(") T " in stat.read_text() for stat in threads.glob("*/stat")))


def megabytes_of(process):
    """The memory that it holds now."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6


def environment_of(folder):
    """The variables that give a process this data folder, and on Postgres its database."""
    environment = os.environ | {"AGENTRUN_DATA_DIR": str(folder)}
    environment["DJANGO_SETTINGS_MODULE"] = "agentrun_web.settings"
    if postgres.ON_POSTGRES:
        # A worker takes runs only from others, so alone it cannot be too hasty.
        environment["AGENTRUN_TAKEOVER_SECONDS"] = "1"
        environment["DATABASE_URL"] = postgres.database_of(folder)
    return environment


def seed(folder, environment=None):
    """Make a migrated data folder with the users of seed.py. Returns their credentials."""
    environment = environment_of(folder) | (environment or {})
    command = [sys.executable, "-m", "tests.support.seed"]
    return json.loads(subprocess.check_output(command, env=environment, cwd=REPOSITORY))


class Server:
    def __init__(self, folder, people=None, environment=None, command=AGENTRUN):
        self.folder = folder
        self.people = people or {}
        self.environment = environment_of(folder) | (environment or {})
        self.command = command
        self.port = 0
        self.process = None
        self.workers = []
        self._log = folder.with_suffix(".log")
        self._clients = {}
        self._spawned = Counter()

    @classmethod
    def from_seed(cls, seeded, folder, environment=None):
        source, people = seeded
        shutil.copytree(source, folder)
        if postgres.ON_POSTGRES:
            postgres.database_of(folder, like=source)
        return cls(folder, people, environment)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        """All that the latest processes have printed."""
        return self._log.read_text()

    @property
    def database_url(self):
        return self.environment.get("DATABASE_URL")

    @property
    def executor(self):
        """The process that executes runs."""
        return self.workers[0] if self.database_url else self.process

    def start(self, workers=1):
        self._log.write_text("")
        self._spawned.clear()
        self.workers = [self.spawn("worker") for _ in range(workers if self.database_url else 0)]
        self.restart_serving()
        eventually(self._workers_are_ready)
        return self

    def restart_serving(self):
        """Only the `serve` process, which must have ended."""
        self.process = self.spawn("serve", "--port", str(self.port))
        self.port = int(eventually(self._announced_port))

    def add_worker(self, *options):
        self.workers.append(self.spawn("worker", *options))
        eventually(self._workers_are_ready)
        return self.workers[-1]

    def spawn(self, *arguments):
        self._spawned[arguments[0]] += 1
        return self._launch(arguments, self._log)

    def _launch(self, arguments, log_path):
        with log_path.open("a") as log:
            return subprocess.Popen(
                [*self.command, *arguments],
                env=self.environment,
                cwd=self.folder.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _workers_are_ready(self):
        assert not self.workers or self.workers[-1].poll() is None, self.output
        return self.output.count("The worker is taking runs") >= self._spawned["worker"]

    def _announced_port(self):
        assert self.process.poll() is None, self.output
        found = re.findall(r"(?:is at|listens on) http://127.0.0.1:(\d+)/", self.output)
        return len(found) == self._spawned["serve"] and found[-1]

    def kill(self):
        """`kill -9`."""
        for process in (self.process, *self.workers):
            process.kill()
        self._ended()

    def stop(self):
        for process in (self.process, *self.workers):
            process.terminate()
        self._ended()

    def _ended(self):
        for process in (self.process, *self.workers):
            process.wait(PATIENCE_S)
        while self._clients:
            self._clients.popitem()[1].close()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def query(self, statement):
        """The rows of a statement that both databases understand."""
        if self.database_url:
            return postgres.query(self.database_url, statement)
        path = self.folder / "agentrun.sqlite3"
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def holds(self, text):
        """Whether these bytes are anywhere in the data folder or the database."""
        stored = [path.read_bytes() for path in self.folder.iterdir() if path.is_file()]
        if self.database_url:
            stored.append(postgres.dump(self.database_url))
        return any(text in content or text.hex().encode() in content for content in stored)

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
