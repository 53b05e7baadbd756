import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from agentrun_web.runs.verifying import verify
from tests.operations.store_release import RELEASES
from tests.support.postgres import ON_POSTGRES
from tests.support.server import Server


@pytest.mark.parametrize("release", sorted(RELEASES.glob("*.zip")), ids=lambda path: path.stem)
def test_an_earlier_releases_waiting_run_goes_on(release, tmp_path):
    with ZipFile(release) as archive:
        archive.extractall(tmp_path / "data")
    server = Server(tmp_path / "data", json.loads((tmp_path / "data/people.json").read_text()))
    if ON_POSTGRES:
        assert server.cli("move-to-postgres").returncode == 0
    api = server.start().api()
    try:
        [run] = api.all("/runs?status=waiting")
        api.decide(*api.open_reviews(run))
        assert api.finished(run)["output"] == [True, True]
        calls = [event["label"] for event in api.events(run, "effect.started")]
        assert calls == ["child/look", "child/look", "after"]
        verify(api.get(f"/runs/{run['id']}/export").content)
    finally:
        server.kill()


@pytest.mark.sqlite_only
def test_an_upgrade_backs_up_first(seeded, tmp_path):
    server = Server.from_seed(seeded, tmp_path / "data")
    server.query("DELETE FROM django_migrations WHERE app = 'storage' AND name = '0002_cache'")
    before = server.query("SELECT count(*) FROM django_migrations")
    assert "It has been backed up as" in server.cli("migrate").stderr
    [backup] = server.folder.glob("before-upgrade-*.zip")
    with ZipFile(backup) as archive:
        copy = archive.extract("agentrun.sqlite3", tmp_path)
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT count(*) FROM django_migrations").fetchall() == before
    assert server.query("SELECT count(*) FROM django_migrations") > before


def test_a_newer_database_is_refused(seeded, tmp_path):
    server = Server.from_seed(seeded, tmp_path / "data")
    server.query(
        "INSERT INTO django_migrations (app, name, applied) VALUES ('runs', '9999', '2100-01-01')"
    )
    refused = server.cli("serve", "--port", "0")
    assert (refused.returncode, "A newer release" in refused.stderr) == (1, True)
