import base64

import pytest

from tests.connections.documents import agent, judge, with_models
from tests.support.build import flow, review
from tests.support.examples import upload
from tests.support.models import Chat, Judge, answers
from tests.support.pdf import pdf_of
from tests.support.settings import SettingsPages
from tests.support.visitor import Visitor

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
FILES = {
    "type": "object",
    "properties": {"shown": {"format": "file"}, "hidden": {"format": "file"}},
}


def test_only_those_who_may_see_the_run_or_the_case_can_fetch_its_file(server, api):
    given = {
        "shown": upload(api, "a.pdf", pdf_of("Shown")),
        "hidden": upload(api, "b.pdf", pdf_of("Hidden")),
    }
    run = api.start(api.publish(flow(review("ask", show=["shown"]), input_schema=FILES)), given)
    (case,) = api.open_reviews(run)

    def fetched(user, holder):
        visitor = Visitor(server, user)
        return [
            visitor.get(f"{holder}/files/{one['file']}/", follow_redirects=False).status_code
            for one in given.values()
        ]

    assert fetched("auditor", f"/runs/{run['id']}") == [200, 200]
    assert fetched("reviewer", f"/runs/{run['id']}") == [403, 403]
    assert fetched("reviewer", f"/inbox/{case['id']}") == [200, 404]
    assert fetched(None, f"/inbox/{case['id']}") == [302, 302]


@pytest.mark.parametrize("name", ["a.html", "a.svg", "a.pdf", "a.png", 'a".js'])
def test_an_upload_that_could_hold_script_is_only_ever_a_download(server, api, name):
    file = upload(api, name, b"<svg onload='alert(1)'><script>alert(1)</script></svg>")
    run = api.start(api.publish(flow(review("ask"))), {"file": file})
    headers = Visitor(server, "admin").get(f"/runs/{run['id']}/files/{file['file']}/").headers
    assert (headers["content-type"], headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    assert headers["content-disposition"].startswith("attachment")
    assert "sandbox" in headers["content-security-policy"]


def test_a_file_must_be_ones_own_upload_within_the_limit(server, api):
    slug = api.publish(flow(review("ask"), input_schema=FILES))
    theirs = upload(server.api("author"), "a.txt", b"Theirs.")
    for given, words in (
        ({"shown": theirs}, "Upload it again"),
        ({"shown": "a.txt"}, "must be a set of fields"),
    ):
        refusal = api.post(f"/workflows/{slug}/runs", json={"input": given})
        assert (refusal.status_code, words in refusal.text) == (422, True)
    assert (
        "larger than 20 MB" in api.post("/files", files={"file": ("a", bytes(20 * 2**20 + 1))}).text
    )
    assert server.api("auditor").post("/files", files={"file": ("a", b"a")}).status_code == 403


def test_a_file_outlives_the_erasure_of_another_run_that_had_it(api):
    file, slug = (
        upload(api, "a.txt", b"Shared."),
        api.publish(flow({"node": "stop", "label": "s", "outcome": "done"})),
    )
    first, second = (api.start(slug, {"a": file, "b": file}) for _ in range(2))
    api.ok("POST", f"/runs/{first['id']}/erase")
    assert [
        api.get(f"/runs/{run['id']}/files/{file['file']}").status_code for run in (first, second)
    ] == [404, 200]


def test_a_model_gets_the_file_itself_or_else_its_text(start_server):
    with Chat() as chat, Judge() as jev:
        server = start_server(**chat.environment | jev.environment)
        api, content = server.api(), pdf_of("Total: 12")
        chat.respond = lambda request: answers({"done": True})
        slug = api.publish(with_models(agent(), judge(about="{bill}")))
        given = {"bill": upload(api, "bill.pdf", content), "photo": upload(api, "photo.png", PNG)}
        assert api.start(slug, given)["status"] == "complete"
        sent = chat.requests[0].body.decode()
        assert ("Total: 12" in sent, base64.b64encode(PNG).decode() in sent) == (True, True)
        assert "Total: 12" in jev.requests[0].json["state"]["about"]["text"]

        assert "is a picture" in api.start(slug, {"bill": given["photo"]})["error"]["message"]

        SettingsPages(server).connect(
            "openai", "vendor", model="gpt-6", url=f"{chat.url}/v1", uses=["default"]
        )
        api.start(slug, given)
        assert base64.b64encode(content).decode() in chat.requests[-1].body.decode()
