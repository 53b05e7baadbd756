"""Two examples, unscripted, on a real llama.cpp server and a real MCP server.

The model is tiny, so these show that every reply fits its step, and nothing of how good it is.
"""

import os
import re
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.support.examples import EXAMPLE
from tests.support.mcp_server import McpShop
from tests.support.server import eventually
from tests.support.settings import SettingsPages, text_of

FOLDER = os.environ.get("AGENTRUN_TEST_LLAMA")

pytestmark = pytest.mark.skipif(not FOLDER, reason="needs llama.cpp: see .ci/install-llama")


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder, log = Path(FOLDER), tmp_path_factory.mktemp("llama") / "log"
    options = "--host 127.0.0.1 --port 0 -c 8192 -np 1 -t 1 --jinja --temp 0 --dry-multiplier 0.8"
    with log.open("w") as output:
        command = [folder / "llama/bin/llama-server", "-m", folder / "smol.gguf", *options.split()]
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        url = eventually(
            lambda: re.search(r"listening on (http://127.0.0.1:\d+)", log.read_text())
        )[1]
        eventually(lambda: httpx2.get(f"{url}/health", trust_env=False).is_success)
        yield url
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def server(start_module_server, llama):
    server = start_module_server()
    pages = SettingsPages(server)
    page = pages.connect_chat("smol", llama, uses=["default", "judge"], max_tokens=600)
    tested = pages.post("models/test/", data={"model": page.path.split("/")[-2]})
    assert "smol works. It answered a sample question as a judge and as an agent." in text_of(
        tested
    )
    return server


def to_the_end(api, run):
    """Approves what is escalated. Nothing else may reach a person."""

    def ended():
        for case in api.open_reviews(run):
            assert case["type"] == "escalation"
            api.decide(case)
        return api.settled(run)["status"] not in ("queued", "running", "waiting")

    eventually(ended, 240)
    assert api.settled(run)["error"] is None
    return api.settled(run)


def test_support(api):
    run = to_the_end(api, api.start("support", {"request": "How do I reset my password?"}))
    judged = api.events(run, "judge.answered")[0]["detail"]
    assert (judged["confidence_is_claimed"], judged["usage"]["input_tokens"] > 50) == (True, True)
    assert run["output"].strip()


def test_research(server, api):
    asked = []

    def search_web(query: str) -> dict[str, list[dict[str, str]]]:
        """Searches the web."""
        asked.append(query)
        return {
            "passages": [
                {
                    "title": "Retention",
                    "source": "example.com",
                    "text": "Most services keep files for 30 days.",
                }
            ]
        }

    with McpShop() as shop:
        shop.server.add_tool(search_web)
        pages = SettingsPages(server)
        pages.allow(
            pages.connect("mcp", "web", url=shop.url, auth="bearer"),
            "search_web",
            "search_web",
            "read_only",
        )
        slug = api.publish(EXAMPLE["research"].document)
        run = to_the_end(api, api.start(slug, {"question": "How long are deleted files kept?"}))
    assert sorted(asked) == sorted(
        api.events(run, "agent.answered")[0]["detail"]["result"]["parts"]
    )
    assert len(run["output"]["report"]) >= 40
