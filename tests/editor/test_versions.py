"""Drafts, versions and approvals, over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.build import flow, put
from tests.support.visitor import Visitor, found_in

ONE, TWO, THREE = (flow(put("n", number), output="n") for number in (1, 2, 3))


class Author(Visitor):
    def __init__(self, server, slug, user="author"):
        super().__init__(server, user)
        self.cookies.set("csrftoken", "x" * 32, domain="127.0.0.1")
        self.slug, self.name = slug, user

    def ask(self, path, **body):
        address = path if path.startswith("/") else f"/editor/workflows/{self.slug}/{path}"
        return self.post(address, json=body, headers={"X-CSRFToken": "x" * 32})

    def save(self, document, revision=0, **more):
        body = {"trial": {}, "base": 1, "writer": self.name} | more
        return self.ask("draft", document=document, revision=revision, **body)

    def publish(self, document, replacing=1):
        return self.ask("publish", document=document, note="", replacing=replacing)

    def do(self, path, **fields):
        return self.submit(f"/workflows/{self.slug}/{path}/", **fields)

    def download(self, ref="draft"):
        return self.get(f"/workflows/{self.slug}/history/{ref}/download/").json()

    def shelved(self):
        history = self.get(f"/workflows/{self.slug}/history/")
        return self.download(found_in(history, r"/history/(shelved-\d+)/download/"))


@pytest.fixture
def slug(api):
    return api.publish(ONE)


@pytest.fixture
def author(server, slug):
    return Author(server, slug)


@pytest.fixture
def proposal(server, slug):
    Author(server, slug, "admin").do("approval", needed="on")
    return Author(server, slug, "builder").publish(TWO).json()["proposal"]


def test_of_ten_simultaneous_saves_one_counts(server, slug):
    def save(number):
        return Author(server, slug).save(flow(put("n", number)), writer=f"tab {number}").status_code

    with ThreadPoolExecutor(10) as pool:
        assert sorted(pool.map(save, range(10))) == [200] + [409] * 9


def test_an_invalid_draft_is_saved_but_not_published(author):
    assert author.save({"root": 5}).status_code == 200
    assert author.publish({"root": 5}).status_code == 422
    assert author.download() == {"root": 5}
    assert author.get(f"/workflows/{author.slug}/history/compare/").status_code == 200


def test_restoring_a_version_puts_unpublished_work_aside(author):
    author.publish(TWO)
    revision = author.save(THREE).json()["revision"]
    author.do("history/1/restore")
    assert (author.download(), author.shelved(), author.download(2)) == (ONE, THREE, TWO)
    assert author.save(flow(put("stale", 1)), revision).status_code == 409


def test_a_draft_follows_a_new_version_only_if_it_has_no_changes(author, api):
    revision = author.save(ONE).json()["revision"]
    api.ok("POST", f"/workflows/{author.slug}/versions", {"document": TWO})
    assert author.download() == TWO
    author.save(THREE, revision + 1)
    api.ok("POST", f"/workflows/{author.slug}/versions", {"document": ONE})
    assert author.download() == THREE
    assert author.publish(THREE, replacing=2).status_code == 409


def test_an_archived_workflow_starts_and_takes_nothing(author, api):
    author.do("archive", archived="yes")
    refused = api.post(f"/workflows/{author.slug}/runs?wait=0", json={"input": {}})
    assert refused.status_code == 409, refused.text
    assert (author.save(TWO).status_code, author.publish(TWO).status_code) == (409, 409)
    author.do("archive", archived="no")
    assert api.start(author.slug)["output"] == 1


def test_a_renamed_workflow_keeps_its_address_and_a_copy_gets_its_own(author):
    assert "Pay &lt;them&gt;" in author.do("rename", title="Pay <them>", description="").text
    author.save(TWO)
    copies = [author.do("copy").url.path for _ in range(2)]
    assert copies == ["/workflows/copy-of-pay-them/edit/", "/workflows/copy-of-pay-them-2/edit/"]
    assert author.get("/workflows/copy-of-pay-them/history/draft/download/").json() == TWO


def test_the_gallery_begins_a_draft_from_an_example(author):
    slug = author.submit("/workflows/new/", example="invoice").url.path.split("/")[2]
    assert (
        author.get(f"/workflows/{slug}/history/draft/download/").json()["name"]
        == "Invoice approval"
    )


@pytest.mark.parametrize("content", [b"{", b"[]", b'{"root": NaN}', b"\xff\xfe\xfd"])
def test_a_file_that_is_no_workflow_is_refused(author, content):
    address, headers = f"/workflows/{author.slug}/import/", {"X-CSRFToken": "x" * 32}
    assert author.post(address, files={"file": content}, headers=headers).status_code == 422
    assert author.download() == ONE


def test_nobody_approves_their_own_version_and_one_decision_counts(server, api, slug, proposal):
    def decide(user, decision="approve"):
        return Visitor(server, user).submit(proposal, decision=decision).status_code

    assert [decide("builder"), decide("auditor"), decide("reviewer", "reject")] == [403, 403, 422]
    assert api.start(slug)["version"] == 1
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(decide, ["reviewer", "reviewer2", "admin"])) == [200, 409, 409]
    assert api.start(slug)["version"] == 2


def test_the_api_needs_the_second_person_too_and_a_newer_proposal_replaces_one(
    server, api, slug, proposal
):
    reply = api.post(f"/workflows/{slug}/versions", json={"document": THREE})
    assert (reply.status_code, reply.json()["version"]) == (202, None)
    assert Visitor(server, "reviewer").submit(proposal, decision="approve").status_code == 409
    assert api.start(slug)["output"] == 1


def test_only_an_admin_changes_who_approves(author, proposal):
    assert author.do("approval").status_code == 403
    assert "proposal" in author.publish(THREE).json()


@pytest.mark.parametrize("user", ["reviewer", "auditor"])
def test_other_roles_change_nothing(server, slug, user):
    other = Author(server, slug, user)
    replies = [
        other.save(TWO),
        other.publish(TWO),
        other.ask("test", document=TWO, input={}, pins={}),
    ]
    replies += [
        other.do(path, title="x") for path in ("rename", "copy", "archive", "history/1/restore")
    ]
    replies += [
        other.get(f"/workflows/{slug}/edit/"),
        other.get(f"/editor/workflows/{slug}/results"),
    ]
    assert {reply.status_code for reply in replies} == {403}


def test_a_formula_gives_its_value_or_its_problem_and_an_unfinished_one_nothing(author):
    def worked(**asked):
        return author.ask("/editor/formula", state={"a": 0.1}, **asked).json()

    assert worked(formula={"op": "add", "args": ["{a}", 0.2]}) == {"value": 0.3}
    assert "zero" in worked(formula={"op": "divide", "args": [1, 0]})["problem"]
    assert worked(formula={"op": "nonsense"}) == {}
    assert worked(condition={"predicate": "lt", "path": "a", "n": 1}) == {"value": True}
    assert worked(condition={"predicate": "ask", "instructions": "Well?"}) == {}
