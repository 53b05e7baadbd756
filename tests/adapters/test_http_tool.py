import gzip
import socket
from base64 import b64encode
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentrun_web.adapters.clients import close_clients
from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.statuses import MOST_REPLY_BYTES
from agentrun_web.adapters.tools.addresses import fill
from agentrun_web.adapters.tools.bound import BoundTool
from agentrun_web.adapters.tools.http import Credentials, Endpoint
from agentrun_web.language.failures import Failure
from tests.support.stand_in import HANG_UP, Reply, StandIn

SECRET = 'made/up+key="0123"'


@pytest.fixture
async def service():
    with StandIn() as service:
        yield service
    await close_clients()


def tool(url, args_schema=None, result_schema=None, **options):
    return BoundTool(
        name="tool",
        description="",
        revision=1,
        safety="acts",
        needs_approval=False,
        args_schema=args_schema or {},
        result_schema=result_schema or {},
        send=Endpoint(url, **options).send,
        limiter=Limiter(10),
        redactor=Redactor([SECRET]),
    )


async def failure_of(tool, args=None):
    with pytest.raises(Failure) as raised:
        await tool.call(args or {}, "key")
    return raised.value


async def test_arguments_are_posted_as_json_with_the_idempotency_key(service):
    args = {"text": 'a "b"\n\\ é\0', "list": [0, False, None], "big": 10**30}
    assert await tool(f"{service.url}/pay?v=2").call(args, "key-1") == {"echo": args}
    (request,) = service.requests
    assert (request.method, request.path) == ("POST", "/pay?v=2")
    assert request.headers["Idempotency-Key"] == "key-1"


async def test_a_get_fills_the_path_and_puts_the_rest_in_the_query(service):
    lookup = tool(service.url + "/orders/{id}", method="GET")
    await lookup.call({"id": "a/b?c#d", "tag": ["x&y=1", 2], "open": False, "none": None}, "key")
    assert service.requests[0].path == "/orders/a%2Fb%3Fc%23d?tag=x%26y%3D1&tag=2&open=false"
    assert service.requests[0].body == b""


@pytest.mark.parametrize("value", ["..", ".", "", "../x", "a/../b", "%2e%2e", "..\\x", "..;", None])
async def test_an_argument_cannot_climb_the_path(service, value):
    failure = await failure_of(tool(service.url + "/orders/{id}/lines"), {"id": value})
    assert not failure.may_have_acted
    assert not service.requests


@given(st.text(), st.text())
def test_any_text_stays_within_its_own_segment_and_query_value(in_path, in_query):
    try:
        filled = fill("/a/{x}/b?q={y}&fixed=1", {"x": in_path, "y": in_query})
    except Failure:
        return
    parts = urlsplit(f"http://host{filled}")
    assert (parts.netloc, parts.fragment) == ("host", "")
    assert [unquote(segment) for segment in parts.path.split("/")] == ["", "a", in_path, "b"]
    assert parse_qsl(parts.query, keep_blank_values=True) == [("q", in_query), ("fixed", "1")]


async def test_an_argument_cannot_replace_a_fixed_query_value(service):
    failure = await failure_of(tool(f"{service.url}/?tenant=1", method="GET"), {"tenant": 2})
    assert "tenant" in failure.message
    assert not service.requests


@pytest.mark.parametrize(
    ("how", "header", "expected"),
    [
        ("bearer", "Authorization", f"Bearer {SECRET}"),
        ("header", "X-Key", SECRET),
        ("basic", "Authorization", f"Basic {b64encode(SECRET.encode()).decode()}"),
    ],
)
async def test_the_secret_is_sent_and_its_echo_removed(service, how, header, expected):
    service.will(lambda request: {"seen": [request.headers[header]], request.headers[header]: 1})
    credentials = Credentials(how=how, name="X-Key", secret=SECRET)
    result = await tool(service.url, credentials=credentials).call({}, "key")
    assert service.requests[0].headers[header] == expected
    assert "[secret]" in result["seen"][0]
    assert expected[-12:] not in str(result)


async def test_a_secret_echoed_in_an_error_is_removed_wherever_the_message_is_cut(service):
    keyed = tool(service.url, credentials=Credentials(how="query", name="key", secret=SECRET))
    for padding in range(480, 540, 7):
        service.will(lambda request, n=padding: Reply(["x" * n, request.path, SECRET], 401))
        failure = await failure_of(keyed)
        assert "did not accept the key" in failure.message
        assert "made" not in failure.message
    assert service.requests[0].path == f"/?key={quote(SECRET, safe='')}"


@pytest.mark.parametrize(
    ("reply", "failure_class", "may_have_acted"),
    [
        (Reply({}, 400), None, False),
        (Reply({}, 429), "http_429", False),
        (Reply({}, 502), "http_5xx", True),
        (HANG_UP, "connection", True),
        (Reply(b"<html>"), None, True),
        (Reply(b'{"n": NaN}'), None, True),
    ],
)
async def test_a_failure_says_whether_the_call_may_have_acted(
    service, reply, failure_class, may_have_acted
):
    service.will(reply)
    failure = await failure_of(tool(service.url, method="PUT"))
    assert (failure.failure_class, failure.may_have_acted) == (failure_class, may_have_acted)
    assert len(service.requests) == 1


async def test_a_call_that_could_not_connect_did_not_act(service):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        failure = await failure_of(tool(f"http://127.0.0.1:{unlistening.getsockname()[1]}"))
    assert (failure.failure_class, failure.may_have_acted) == ("connection", False)


async def test_redirects_are_followed_only_on_the_same_host(service):
    service.will(Reply(status=307, headers={"Location": "/new"}))
    assert await tool(f"{service.url}/old").call({"a": 1}, "key") == {"echo": {"a": 1}}
    with StandIn() as other:
        service.will(Reply(status=307, headers={"Location": other.url}))
        assert "another host" in (await failure_of(tool(service.url))).message
        assert not other.requests


async def test_a_reply_past_the_size_limit_is_refused_even_when_compressed(service):
    packed = gzip.compress(b" " * MOST_REPLY_BYTES + b"1")
    service.will(Reply(packed, headers={"Content-Encoding": "gzip"}))
    assert "larger than 8 MB" in (await failure_of(tool(service.url))).message


async def test_no_cookie_is_kept_between_calls(service):
    service.will(Reply({}, headers={"Set-Cookie": "user=first"}))
    for _ in range(2):
        await tool(service.url.replace("127.0.0.1", "localhost")).call({}, "key")
    assert service.requests[1].headers["Cookie"] is None


async def test_arguments_and_results_are_held_to_their_schemas(service):
    strict = tool(service.url, {"required": ["id"]}, {"required": ["total"]})
    assert (await failure_of(strict)).code == "effect_args_invalid"
    assert not service.requests
    assert (await failure_of(strict, {"id": 1})).code == "output_invalid"


async def test_retry_after_pauses_the_whole_connection(service):
    service.will(Reply({}, 429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}))
    busy = tool(service.url)
    assert (await failure_of(busy)).retry_after_s > 0
    assert busy.limiter.paused_until > 0
