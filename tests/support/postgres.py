"""A real Postgres server on a folder of its own, from the programs that Debian installs."""

import atexit
import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

ON_POSTGRES = os.environ.get("AGENTRUN_TEST_DATABASE") == "postgres"
_ADDRESS = "AGENTRUN_TEST_POSTGRES_URL"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    assert initdb, "Postgres is not installed: run `make programs`."
    return Path(initdb).resolve().parent


class Cluster:
    """`durable=False` leaves out `fsync`, which matters only if the whole machine stops."""

    def __init__(self, *, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="agentrun-postgres-"))
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}"
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        with (self.folder / "postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nmax_connections = 400\n"
                f"unix_socket_directories = ''\nfsync = {durable}\n"
            )

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", os.devnull)
        return self

    def stop(self, mode="immediate", check=True):
        """`immediate` is a crash, from which the next start must recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode, check=check)

    def forbid_writes(self):
        """As on a full disk, until the next start."""
        main = (self.folder / "postmaster.pid").read_text().split()[0]
        for pid in [main, *Path(f"/proc/{main}/task/{main}/children").read_text().split()]:
            command = ["prlimit", "--fsize=0:", "--pid", pid]
            subprocess.run(command, user=self._user, capture_output=True, check=pid == main)

    def remove(self):
        self.stop(check=False)
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments, check=True):
        done = subprocess.run(
            [_programs() / program, "-D", self.folder, *arguments],
            user=self._user,
            cwd="/",
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stdout + done.stderr


def share_one_cluster():
    """For this test run: the first process starts it, and those that it starts inherit it."""
    if _ADDRESS not in os.environ:
        cluster = Cluster().start()
        atexit.register(cluster.remove)
        os.environ[_ADDRESS] = cluster.url
    return os.environ[_ADDRESS]


def query(url, statement, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


def dump(url):
    return subprocess.check_output([_programs() / "pg_dump", url])


def database_of(folder, *, like=None, server=None):
    """The address of the database that goes with a data folder. It is made on first use."""
    server, name = server or share_one_cluster(), _name(folder)
    if not query(f"{server}/postgres", "SELECT 1 FROM pg_database WHERE datname = %s", name):
        template = _name(like) if like else "template1"
        query(f"{server}/postgres", f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{server}/{name}"


def _name(folder):
    return "folder_" + hashlib.sha256(str(folder).encode()).hexdigest()[:16]
