import pytest

from tests.operations.installations import assert_all_is_there, assert_paid_once, furnish
from tests.support.server import Server, seed
from tests.support.stand_in import StandIn


@pytest.mark.postgres_only
def test_one_command_moves_an_installation_with_its_waiting_run(tmp_path):
    folder, on_sqlite = tmp_path / "data", {"DATABASE_URL": ""}
    before = Server(folder, seed(folder, on_sqlite), on_sqlite).start()
    after = Server(folder, before.people)
    with StandIn() as service:
        try:
            finished, waiting = furnish(before, service)
            assert "Another server is already using" in after.cli("move-to-postgres").stderr
        finally:
            before.kill()
        moved = after.cli("move-to-postgres")
        assert "with 2 runs" in moved.stdout, moved.stderr
        assert not (folder / "agentrun.sqlite3").exists()
        assert after.query("SELECT 1 FROM pg_stats WHERE tablename = 'runs_event'")
        api = after.start().api()
        try:
            assert_all_is_there(after, finished)
            api.decide(*api.open_reviews(waiting))
            assert api.finished(waiting)["status"] == "complete"
        finally:
            after.kill()
        assert_paid_once(service)
