"""The built wheel, installed outside the clone."""

import re
import site
import subprocess
import sys

from tests.support.server import Server
from tests.support.shared import REPOSITORY
from tests.support.visitor import Visitor


def test_the_wheel_serves_all_its_pages_and_their_assets(tmp_path):
    def run(*command):
        subprocess.run(command, check=True, cwd=tmp_path, capture_output=True)

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", REPOSITORY)
    (wheel,) = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", "installed", wheel)
    # With -S the clone's own editable install is not on the path, though the libraries are.
    path = ":".join([str(tmp_path / "installed"), *site.getsitepackages()])
    command = [sys.executable, "-S", str(tmp_path / "installed/bin/agentrun")]
    server = Server(tmp_path / "data", environment={"PYTHONPATH": path}, command=command).start()
    try:
        admin, password = Visitor(server), "plums under glass"
        admin.submit(
            re.search(r"/join/\S+", server.output)[0],
            name="first",
            password=password,
            again=password,
        )
        pages = [
            "/",
            "/inbox/",
            "/runs/",
            "/settings/",
            "/workflows/support/",
            "/workflows/support/edit/",
        ]
        replies = [admin.get(page) for page in pages]
        assert [reply.url.path for reply in replies if reply.is_success] == pages
        assets = {
            asset for reply in replies for asset in re.findall(r'"(/static/[^"]+)"', reply.text)
        }
        assert any("editor" in asset for asset in assets)
        assert all(admin.get(asset).is_success for asset in assets)
    finally:
        server.kill()
