"""The faults. Each strikes only processes and databases that the harness started, then heals."""

import resource
import signal
import sqlite3
import time
from contextlib import closing, contextmanager, suppress

import psycopg

from agentrun_web.storage.locks import WRITING, number_of
from tests.support.postgres import query
from tests.support.server import eventually, freeze

_GATE = 1
# A commit that holds the start of a payment waits here for as long as the harness holds the gate.
_GATE_BEFORE_PAYMENTS = f"""
    CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_xact_lock_shared({_GATE});
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON runs_event INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.type = 'effect.started') EXECUTE FUNCTION wait_at_gate();
"""
_AT_THE_GATE = f"""
    SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE objid = {_GATE} AND NOT granted
"""


def install_gate(server):
    server.query(_GATE_BEFORE_PAYMENTS)


@contextmanager
def gate_shut(server):
    """Gives a function that lists the workers whose commit is waiting."""
    with psycopg.connect(server.database_url) as holder:
        holder.execute(f"SELECT pg_advisory_xact_lock({_GATE})")
        yield lambda: [
            worker
            for (name,) in server.query(_AT_THE_GATE)
            for worker in server.workers
            if name == f"agentrun {worker.pid}"
        ]


class Injuries:
    def __init__(self, server, cluster, ledger, people, random):
        self.server = server
        self.cluster = cluster
        self.ledger = ledger
        self.people = people
        self.random = random
        self.takeover_s = int(server.environment["AGENTRUN_TAKEOVER_SECONDS"])
        if cluster:
            install_gate(server)

    def kinds(self):
        common = [
            self.kill,
            self.kill_while_database_stalls,
            self.freeze,
            self.drop_tool_connections,
            self.fill_disk,
        ]
        if not self.cluster:
            return [*common, self.stall_database]
        return [
            *common,
            self.freeze_as_payment_is_committed,
            self.drop_database_connections,
            self.restart_database,
            self.crash_database,
        ]

    def kill(self):
        self._replace(self._victim())

    def kill_while_database_stalls(self):
        """Runs are answered and could go on to their next payment, but nothing can be committed."""
        self.ledger.answering.clear()
        self._until(lambda: self.ledger.unanswered)
        time.sleep(0.3)
        with self._database_stalled():
            self.ledger.answering.set()
            time.sleep(0.7)
            victims = list(self.server.workers) or [self.server.process]
            for victim in victims:
                victim.kill()
        for victim in victims:
            self._replace(victim)

    def freeze(self):
        with _frozen(self._victim()):
            time.sleep(self.random.uniform(0.2, 2.5) * self.takeover_s)

    def freeze_as_payment_is_committed(self):
        """The worker wakes after a person has had its payment sent again."""
        resends = self.people.resends.total()
        with gate_shut(self.server) as waiting:
            self._until(waiting)
            victim = (waiting() or self.server.workers)[0]
            freeze(victim)
        with _frozen(victim):
            self._until(lambda: self.people.resends.total() > resends, 4 * self.takeover_s)
            time.sleep(1)

    def drop_tool_connections(self):
        for _ in range(self.random.randint(1, 4)):
            self.ledger.drop_next(paid=self.random.random() < 0.5)

    def drop_database_connections(self):
        query(
            f"{self.cluster.url}/postgres",
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE application_name LIKE 'agentrun %'",
        )

    def stall_database(self):
        with self._database_stalled():
            time.sleep(self.random.uniform(0.5, 3))

    def restart_database(self, mode="fast"):
        self.cluster.stop(mode, check=False)
        time.sleep(self.random.uniform(0, 2))
        self.cluster.start()

    def crash_database(self):
        self.restart_database("immediate")

    def fill_disk(self):
        """No write to any file succeeds. A limit on file size does that without a mount."""
        seconds = self.random.uniform(0.5, 2)
        if self.cluster:
            self.cluster.forbid_writes()
            time.sleep(seconds)
            self.crash_database()
        else:
            limits = resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
            time.sleep(seconds)
            resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, limits)

    def _victim(self):
        return self.random.choice([self.server.process, *self.server.workers])

    def _replace(self, victim):
        victim.kill()
        victim.wait()
        if victim is self.server.process:
            self.server.restart_serving()
        else:
            self.server.workers.remove(victim)
            self.server.add_worker()

    @contextmanager
    def _database_stalled(self):
        if self.cluster:
            with psycopg.connect(self.server.database_url) as holder:
                holder.execute(f"SELECT pg_advisory_xact_lock({number_of(WRITING)})")
                yield
        else:
            path = self.server.folder / "agentrun.sqlite3"
            with closing(sqlite3.connect(path, timeout=60)) as holder:
                holder.execute("BEGIN IMMEDIATE")
                yield

    @staticmethod
    def _until(probe, patience_s=5):
        """A fault that finds no such moment strikes anyway."""
        with suppress(AssertionError):
            eventually(probe, patience_s)


@contextmanager
def _frozen(process):
    freeze(process)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)
