"""Connecting things on the settings pages, and what their Test buttons say."""

import json
import socket

import pytest

from tests.support.build import call, flow
from tests.support.mcp_server import McpShop
from tests.support.models import Chat, Judge
from tests.support.settings import SettingsPages, text_of
from tests.support.stand_in import Reply, StandIn

KEY = "made-up-page-key"

_PACKAGE = '''
def double(amount: float) -> float:
    """Doubles an amount."""
    return amount * 2


def agent(task):
    return {"answer": {"seen": task["input"]["n"]}}
'''


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    """With a package beside it that offers a tool and an agent."""
    folder = tmp_path_factory.mktemp("package")
    (folder / "offered.py").write_text(_PACKAGE)
    (about := folder / "offered-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: offered\nVersion: 1\n")
    points = "[agentrun_web.tools]\ndouble = offered:double\n"
    points += "[agentrun_web.agents]\nours = offered:agent\n"
    (about / "entry_points.txt").write_text(points)
    return start_module_server(PYTHONPATH=str(folder))


@pytest.fixture
def pages(server):
    return SettingsPages(server)


def trial_of(pages, page):
    text = text_of(pages.post("models/test/", data={"model": page.path.split("/")[-2]}))
    pages.post(f"{page}remove/")
    return text


def test_a_models_test_button_explains_each_kind_of_failure(pages):
    with Chat() as chat, Judge() as judge, socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        chat.will(Reply({"error": {"message": f"Bad key {KEY}"}}, 401))
        refused = trial_of(pages, pages.connect_chat("a", chat.url, secret=KEY))
        assert ("did not accept the key" in refused, KEY in refused) == (True, False)
        nowhere = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        assert "cannot be reached" in trial_of(pages, pages.connect_chat("b", nowhere))
        assert "jev works" in trial_of(
            pages, pages.connect("system_one", "jev", model="m", url=judge.url)
        )


def test_only_admins_change_settings_and_nobody_reads_a_secret(server, pages):
    page = pages.connect("http", "shop", url="http://127.0.0.1:1", auth="bearer", secret=KEY)
    auditor = SettingsPages(server, "auditor")
    assert all(KEY not in reader.get(str(page)).text for reader in (pages, auditor))
    assert auditor.post(f"{page}remove/").status_code == 403
    assert SettingsPages(server, "builder").get(str(page)).status_code == 403
    moved = {"name": "shop", "url": "http://localhost:1", "auth": "bearer", "at_once": 1}
    assert (
        "Enter the secret again"
        in pages.post(str(page), data=moved | {"revision": pages.revision(page)}).text
    )


def test_operations_are_imported_from_openapi_and_tried(api, pages):
    parameter = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    document = {
        "openapi": "3.0.0",
        "paths": {"/orders/{id}": {"get": {"operationId": "order", "parameters": [parameter]}}},
    }
    with StandIn(lambda request: {"path": request.path}) as shop:
        page = pages.connect("http", "orders", url=shop.url, auth="bearer")
        offered = pages.post(
            f"{page}choose/", files={"file": ("api.json", json.dumps(document))}
        ).text
        carried = offered.partition('name="document" value="')[2].partition('"')[0]
        pages.save(f"{page}choose/", save="", chosen="GET /orders/{id}", document=carried)
        assert (
            "/orders/7"
            in pages.post(
                f"{pages.tool_page('order')}test/", data={"arguments": '{"id": "7"}'}
            ).text
        )
        assert api.start(api.publish(flow(call("a", "order", {"id": "a b"}), output="a")))[
            "output"
        ] == {"path": "/orders/a%20b"}


def test_only_the_chosen_tools_of_an_mcp_server_are_allowed(api, pages):
    with McpShop(KEY) as shop:
        page = pages.connect("mcp", "mcp", url=shop.url, auth="bearer", secret=KEY)
        assert "offers 3 tools" in pages.post(f"{page}test/").text
        pages.allow(page, "find_order", "find_order", "read_only")
        run = api.start(
            api.publish(flow(call("a", "find_order", {"number": "1"}), call("b", "refund")))
        )
    assert (run["error"]["code"], shop.calls) == ("effect_not_granted", [("find_order", "1")])


def test_an_installed_package_offers_a_tool_and_an_agent(api, pages):
    pages.allow(pages.connect("python", "ours"), "double", "double", "read_only")
    pages.connect("python_agent", "ours", model="ours", uses=["default"])
    agent = {
        "node": "agent",
        "label": "b",
        "instructions": "Go.",
        "out": "Any",
        "state": {"n": "{a}"},
    }
    slug = api.publish(flow(call("a", "double", {"amount": "{n}"}), agent, output="b"))
    assert api.start(slug, {"n": 21})["output"] == {"seen": 42}
    assert api.start(slug, {"n": "21"})["error"]["code"] == "effect_args_invalid"


def test_uploaded_articles_are_searched_and_one_bad_file_adds_none(api, pages):
    slug = api.publish(flow(call("a", "search_help", {"query": "parrots"}), output="a.passages"))
    good = ("files", ("pets.md", b"# Pets\n\nA parrot may come to the office."))
    assert (
        "empty.txt has no text"
        in pages.post("connections/1/articles/", files=[good, ("files", ("empty.txt", b" "))]).text
    )
    assert api.start(slug)["output"] == []
    pages.post("connections/1/articles/", files=[good])
    assert [passage["source"] for passage in api.start(slug)["output"]] == ["pets.md"]
