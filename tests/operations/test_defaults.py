import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server
from tests.support.shared import REPOSITORY
from tests.support.visitor import Visitor


def test_a_new_installation_is_private(tmp_path):
    server = Server(tmp_path / "data").start(workers=0)
    try:
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in server.folder.iterdir()}
        assert {mode for name, mode in modes.items() if not name.endswith(".lock")} == {0o600}
        assert {"django.key", "secrets.key", "signing.key"} <= set(modes)
        assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
        assert "URLconf" not in Visitor(server).get("/no/such/page").text  # as with DEBUG
        if sys.platform == "linux":
            sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
            ours = [row[1] for row in sockets if row[1].endswith(f":{server.port:04X}")]
            assert set(ours) == {f"0100007F:{server.port:04X}"}
    finally:
        server.kill()


def test_djangos_deployment_check_passes(tmp_path):
    server = Server(tmp_path / "data", environment={"AGENTRUN_PUBLIC_URL": "https://localhost"})
    command = [
        sys.executable,
        REPOSITORY / "manage.py",
        "check",
        "--deploy",
        "--fail-level=WARNING",
    ]
    checked = subprocess.run(command, env=server.environment, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://someone:hunter2@localhost/name"),
        ("AGENTRUN_LOG_FORMAT", "xml"),
        ("AGENTRUN_TAKEOVER_SECONDS", "0"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    refused = Server(tmp_path / "data", environment={name: value}).cli("migrate")
    assert (refused.returncode, refused.stderr.startswith(f"agentrun: {name} must")) == (1, True)
    assert "hunter2" not in refused.stderr
