import stat
import threading
from types import SimpleNamespace

import pytest

from tests.operations.installations import assert_all_is_there, assert_paid_once, furnish
from tests.support.build import flow, put
from tests.support.postgres import ON_POSTGRES
from tests.support.server import Server, eventually
from tests.support.stand_in import StandIn


@pytest.fixture(scope="module")
def saved(server, tmp_path_factory):
    """A backup made while runs were being started."""
    with StandIn() as service:
        finished, waiting = furnish(server, service)
        slug, done = server.api().publish(flow(put("a", 1))), threading.Event()

        def keep_starting():
            while not done.wait(0.05):
                server.api("author").start(slug)

        starting = threading.Thread(target=keep_starting)
        starting.start()
        file = tmp_path_factory.mktemp("backups") / "backup.zip"
        made = server.cli("backup", str(file))
        done.set()
        starting.join()
        assert made.returncode == 0, made.stderr
        yield SimpleNamespace(file=file, finished=finished, waiting=waiting, service=service)


@pytest.fixture
def elsewhere(server, tmp_path):
    """An empty installation."""
    other = Server(tmp_path / "data", server.people)
    yield other
    if other.process:
        other.kill()


def test_a_restore_brings_everything_back_and_waits_for_an_admin(saved, elsewhere):
    assert stat.S_IMODE(saved.file.stat().st_mode) == 0o600
    restored = elsewhere.cli("restore", str(saved.file))
    assert "will ask an admin" in restored.stdout, restored.stderr
    api = elsewhere.start().api()
    assert_all_is_there(elsewhere, saved.finished)

    assert api.settled(saved.waiting)["status"] == "waiting"
    ask, restore = api.open_reviews(saved.waiting)
    assert "restored from a backup" in restore["summary"]
    assert elsewhere.api("reviewer").open_reviews(saved.waiting) == [ask]
    api.decide(ask)
    assert (api.settled(saved.waiting)["status"], saved.service.requests) == ("waiting", [])

    assert "runs go on" in elsewhere.cli("resume-restored", "admin").stdout
    assert api.finished(saved.waiting)["status"] == "complete"
    assert_paid_once(saved.service)
    eventually(lambda: not elsewhere.query("SELECT 1 FROM runs_run WHERE finished_at IS NULL"))


@pytest.mark.postgres_only
def test_a_backup_from_postgres_restores_into_sqlite(saved, elsewhere):
    elsewhere.environment["DATABASE_URL"] = ""
    assert elsewhere.cli("restore", str(saved.file)).returncode == 0
    assert_all_is_there(elsewhere.start(), saved.finished)


def test_nothing_is_overwritten(server, saved):
    before = saved.file.read_bytes(), (server.folder / "secrets.key").read_bytes()
    assert "exists already" in server.cli("backup", str(saved.file)).stderr
    refusal = "already has users or runs" if ON_POSTGRES else "Another server is already using"
    assert refusal in server.cli("restore", str(saved.file)).stderr
    assert before == (saved.file.read_bytes(), (server.folder / "secrets.key").read_bytes())


def test_a_damaged_backup_is_refused(saved, elsewhere, tmp_path):
    damaged = bytearray(saved.file.read_bytes())
    middle = len(damaged) // 2
    for at in range(middle, middle + 64):  # one bit may only point at another run of zeros
        damaged[at] ^= 0xFF
    (tmp_path / "damaged.zip").write_bytes(damaged)
    refused = elsewhere.cli("restore", str(tmp_path / "damaged.zip"))
    assert (refused.returncode, "is damaged" in refused.stderr) == (1, True)
    assert elsewhere.query("SELECT 1 FROM accounts_user") == []
