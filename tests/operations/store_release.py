"""Writes this release's data folder, with a waiting run, for later releases to open and continue.

    python -m tests.operations.store_release

Run it once for each release. The folders of earlier releases stay as they are.
"""

import json
import tempfile
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

from agentrun_web.storage.keys import FILES
from tests.support.build import call, child, each, flow, put, review
from tests.support.server import Server, seed

RELEASES = Path(__file__).with_name("releases")
_ASKING = flow(call("look", "search_help", {"query": "{topic}"}), review("ask"), put("ok", True))
_DOCUMENT = flow(
    each("topics", child(_ASKING, {"topic": "{item}"}), resultPath="child.ok"),
    call("after", "search_help", {"query": "refund"}),
    output="results",
)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, on_sqlite = Path(scratch) / "data", {"DATABASE_URL": ""}
        server = Server(folder, seed(folder, on_sqlite), on_sqlite).start()
        try:
            api = server.api()
            run = api.start(api.publish(_DOCUMENT, "kept"), {"topics": ["billing", "password"]})
            api.decide(api.open_reviews(run)[0])
            assert api.settled(run)["status"] == "waiting"
        finally:
            server.stop()
        server.query(f"VACUUM INTO '{scratch}/whole'")
        RELEASES.mkdir(exist_ok=True)
        with ZipFile(RELEASES / f"{version('agentrun-web')}.zip", "w", ZIP_LZMA) as archive:
            archive.write(f"{scratch}/whole", "agentrun.sqlite3")
            for name in FILES:
                archive.write(folder / name, name)
            archive.writestr("people.json", json.dumps({"admin": server.people["admin"]}))


if __name__ == "__main__":
    main()
