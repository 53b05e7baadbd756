from tests.support.shared import REPOSITORY
from tests.support.visitor import Visitor


def test_scripts_are_sent_compressed_and_only_once_but_pages_as_they_are(server):
    admin = Visitor(server, "admin")
    script = admin.get("/static/editor/vendor.js")
    assert script.content == (REPOSITORY / "static/editor/vendor.js").read_bytes()
    assert script.num_bytes_downloaded < len(script.content) / 2
    again = admin.get(script.url, headers={"If-Modified-Since": script.headers["Last-Modified"]})
    assert again.status_code == 304
    assert "Content-Encoding" not in admin.get("/").headers
