import pytest

from tests.support.server import Server


@pytest.fixture(scope="package")
def server(seeded, tmp_path_factory):
    """One for all these modules, since each test has a workflow of its own."""
    server = Server.from_seed(seeded, tmp_path_factory.mktemp("server") / "data").start()
    yield server
    server.kill()
    print(server.output)
    assert "Traceback" not in server.output
