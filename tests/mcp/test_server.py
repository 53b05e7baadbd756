"""The MCP server, as the official client sees it. That client checks results against schemas."""

from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.build import review
from tests.support.invoices import ACME, INVOICE, invoice_flow, paying, runs_of

RECEIPT = {"properties": {"paid": {"$ref": "#/definitions/Money"}}, "required": ["paid"]}


@asynccontextmanager
async def agent(server, token=None, **options):
    headers = {"Authorization": f"Bearer {token or server.people['builder']['token']}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


def offered(api, *steps, slug=None):
    if not slug:
        document = invoice_flow(*steps)
        document["schemas"] |= {"Receipt": RECEIPT, "Money": {"type": "number"}}
        document["output"]["schemaId"] = "Receipt"
        slug = api.publish(document)
    api.ok("PUT", f"/workflows/{slug}/mcp", {"description": "Pays an invoice."})
    return slug


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_offered_workflow_is_a_tool_with_its_schemas(server, api, mode):
    slug, hidden = offered(api), api.publish(invoice_flow())
    async with agent(server, mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert hidden not in tools and (await client.call_tool(hidden, ACME)).is_error
        assert (tools[slug].description, tools[slug].input_schema) == ("Pays an invoice.", INVOICE)
        assert tools[slug].output_schema["$defs"] == {"Money": {"type": "number"}}
        result = (await client.call_tool(slug, ACME)).structured_content
        assert (result["status"], result["output"]["paid"]) == ("complete", 12.5)
        refused = await client.call_tool(slug, ACME | {"amount": "lots"})
        assert refused.is_error and refused.content[0].text.startswith("/amount This must be")
    assert [run["id"] for run in api.all(f"/runs?workflow={slug}&trigger=mcp")] == [result["run"]]


async def test_a_run_that_waits_gives_a_handle_and_only_a_person_decides(server, api):
    slug = offered(api, review("look"))
    async with agent(server) as client:
        waiting = (await client.call_tool(slug, ACME)).structured_content
        assert waiting["status"] == "waiting" and "for a person" in waiting["message"]
        handle, [case] = {"run": waiting["run"]}, api.open_reviews({"id": waiting["run"]})
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names - {one["slug"] for one in api.all("/workflows")} == {"get_run_result"}
        assert (await client.call_tool("get_run_result", handle | {"decision": "approve"})).is_error
        still = await client.call_tool("get_run_result", handle)
        assert still.structured_content == waiting
        api.decide(case)
        done = await client.call_tool("get_run_result", handle | {"wait_s": 25})
        assert done.structured_content["output"] == {"number": "007", "paid": 12.5}


async def test_a_failure_is_an_error_whose_handle_follows_a_retry(server, api, bank):
    slug, tool = paying(api, bank)
    offered(api, slug=slug)
    bank.answer(tool, 400)
    async with agent(server) as client:
        failed, again = [
            await client.call_tool(slug, ACME, meta={"idempotencyKey": "k"}) for _ in range(2)
        ]
        assert failed.is_error and again.structured_content == failed.structured_content
        assert len(runs_of(api, slug)) == 1
        handle = failed.structured_content["run"]
        api.ok("POST", f"/runs/{handle}/retry")
        result = await client.call_tool("get_run_result", {"run": handle, "wait_s": 25})
        assert result.structured_content["status"] == "complete"


async def test_a_limited_token_sees_its_own_tools_and_no_agent_reads_other_runs(server, api):
    mine, other = offered(api), offered(api)
    token = server.cli("token", "create", "builder", "--workflow", mine).stdout.split()[-1]
    async with agent(server) as client:
        of_an_agent = (await client.call_tool(mine, ACME)).structured_content["run"]
        of_a_person = server.api("builder").start(mine, ACME)["id"]
        assert (await client.call_tool("get_run_result", {"run": of_a_person})).is_error
    async with agent(server, token) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == [mine, "get_run_result"]
        assert (await client.call_tool(other, ACME)).is_error
        assert (await client.call_tool("get_run_result", {"run": of_an_agent})).is_error
        assert not (await client.call_tool(mine, ACME)).is_error
        api.ok("PUT", f"/workflows/{mine}/mcp", {"description": None})
        assert (await client.call_tool(mine, ACME)).is_error


@pytest.mark.parametrize(
    ("user", "headers", "status"),
    [
        (None, {}, 401),
        ("reviewer", {}, 403),
        ("author", {"Origin": "http://elsewhere.invalid"}, 403),
        ("author", {"Host": "elsewhere.invalid"}, 400),
    ],
)
def test_it_needs_an_authors_token_and_our_own_origin(server, user, headers, status):
    token = {"Authorization": f"Bearer {server.people[user]['token']}"} if user else {}
    reply = httpx2.post(f"{server.url}/mcp", json={}, headers=token | headers, trust_env=False)
    assert reply.status_code == status
