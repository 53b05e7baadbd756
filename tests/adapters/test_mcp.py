import asyncio

import pytest

from agentrun_web.adapters.tools.mcp import McpServer
from agentrun_web.language.failures import Failure
from tests.support.mcp_server import McpShop
from tests.support.stand_in import HANG_UP, Reply, StandIn

KEY = "made-up-shop-key"


@pytest.fixture(scope="module")
def shop():
    with McpShop(KEY) as shop:
        yield shop


@pytest.fixture
def client(shop):
    shop.calls.clear()
    return McpServer(shop.url, {"Authorization": f"Bearer {KEY}"})


async def failure_of(call):
    with pytest.raises(Failure) as raised:
        await call
    return raised.value


async def test_tools_are_listed_with_their_schemas(client):
    tools = {tool["name"]: tool for tool in await client.tools()}
    assert {"find_order", "refund", "opening_hours"} <= set(tools)
    assert tools["find_order"]["description"] == "Looks up an order by its number."
    assert tools["refund"]["args_schema"]["required"] == ["number", "amount"]
    assert set(tools["find_order"]["result_schema"]["properties"]) == {"number", "total", "status"}


async def test_arguments_and_results_travel_intact(client, shop):
    number = 'A "7"\n\\ 你好'
    order = await client.send("find_order", {"number": number}, "key")
    assert order == {"number": number, "total": 42.5, "status": "shipped"}
    assert await client.send("opening_hours", {}, "key") == {"text": "Nine to five"}
    assert shop.calls == [("find_order", number), ("opening_hours",)]


async def test_calls_at_once_each_get_their_own_answer(client):
    orders = await asyncio.gather(
        *(client.send("find_order", {"number": str(n)}, f"key {n}") for n in range(10))
    )
    assert [order["number"] for order in orders] == [str(n) for n in range(10)]


async def test_a_tools_error_is_a_failure_that_may_have_acted(client, shop):
    failure = await failure_of(client.send("refund", {"number": "7", "amount": 900}, "key"))
    assert "Too much" in failure.message
    assert failure.may_have_acted
    assert len(shop.calls) == 1


async def test_a_wrong_key_is_explained_and_did_nothing(shop):
    stranger = McpServer(shop.url, {"Authorization": "Bearer another-key"})
    failure = await failure_of(stranger.send("refund", {"number": "7", "amount": 1}, "key"))
    assert "did not accept the key" in failure.message
    assert not failure.may_have_acted


async def test_an_oversized_result_is_refused(client, shop):
    def everything() -> str:
        return "x" * 9 * 2**20

    shop.server.add_tool(everything)
    failure = await failure_of(client.send("everything", {}, "key"))
    assert "larger than 8 MB" in failure.message


@pytest.mark.parametrize(
    "answer",
    [HANG_UP, Reply(b"<html>Hello</html>", headers={"Content-Type": "text/html"}), {"a": 1}],
    ids=["hangs up", "web page", "other JSON"],
)
async def test_a_server_that_is_not_mcp_fails_before_any_call(answer):
    with StandIn(lambda request: answer) as other:
        failure = await failure_of(McpServer(other.url, {}).send("refund", {}, "key"))
    assert not failure.may_have_acted
    assert not any(b"tools/call" in request.body for request in other.requests)


async def test_the_key_does_not_follow_a_redirect():
    with StandIn() as elsewhere:
        moved = Reply(status=307, headers={"Location": elsewhere.url})
        with StandIn(lambda request: moved) as first:
            failure = await failure_of(McpServer(first.url, {"X-Key": KEY}).tools())
    assert "307" in failure.message
    assert not elsewhere.requests
