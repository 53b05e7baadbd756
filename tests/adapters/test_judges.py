import json

import pytest

from agentrun_web.adapters.clients import close_clients
from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.spec import ModelSpec
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.statuses import MOST_REPLY_BYTES
from agentrun_web.interpreter.requests import JudgeRequest, Place
from agentrun_web.language.failures import Failure
from agentrun_web.language.questions import check_answers
from tests.support.models import Chat, Judge, says, verdict
from tests.support.stand_in import NEVER, Reply, StandIn

KEY = "made-up-key-0123"
QUESTIONS = {
    "ok": {"type": "noul", "instructions": "Is it fine?"},
    "topic": {"type": "choice", "instructions": "Which?", "criteria": {"a": None, "```b```": "B"}},
    "level": {"type": "score", "instructions": "How bad?", "criteria": ["low", "mid", "high"]},
}
GIVEN = {
    "ok": {"answer": False, "confidence": 0},
    "topic": {"answer": "```b```", "confidence": 70},
    "level": {"answer": 2, "confidence": 40},
}


@pytest.fixture
async def judge():
    with Judge() as judge:
        yield judge
    await close_clients()


@pytest.fixture
async def chat():
    with Chat() as chat:
        yield chat
    await close_clients()


def ask(server, **fields):
    kind = "system_one" if isinstance(server, Judge) else "openai_compatible"
    spec = ModelSpec(name="judge", kind=kind, model="m", url=server.url, key=KEY, input_price=10)
    request = JudgeRequest(
        place=Place("judge", "/root"), kind="judge", state={"n": 1}, questions=QUESTIONS, **fields
    )
    return BoundModel(spec, Limiter(4), Redactor([KEY])).ask(request)


async def test_system_one_is_asked_through_its_sdk_and_priced(judge):
    reply = await ask(judge, model="jev-2")
    (request,) = judge.requests
    assert request.path == "/v1/systemone"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.json == {"state": {"n": 1}, "model": "jev-2", "questions": QUESTIONS}
    check_answers(QUESTIONS, reply["answers"])
    assert (reply["model"], reply["cost_usd"]) == ("jev-2", 0.001)


async def test_a_refusal_is_passed_on_and_not_dropped(judge):
    judge.will(verdict(ok={"type": "refusal"}))
    assert (await ask(judge))["answers"]["ok"] == {"type": "refusal"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(b'{"answers": {"ok": {"ty'), "cannot be read"),
        (Reply({"model": "m"}), "at answers"),
        (Reply(b'{"answers": {"ok": {"noul": NaN}}}'), "not a finite number"),
        (Reply(b" " * (MOST_REPLY_BYTES + 1)), "larger than"),
        (Reply({"error": f"bad key {KEY}"}, 401), r"did not accept the key.*bad key \[secret\]"),
    ],
    ids=["truncated", "no answers", "NaN", "too large", "echoed key"],
)
async def test_an_unusable_reply_is_a_failure_that_says_why(judge, reply, cause):
    judge.will(reply)
    with pytest.raises(Failure, match=cause):
        await ask(judge)
    assert len(judge.requests) == 1


async def test_a_busy_or_faulty_judge_is_asked_again(judge):
    judge.will(*[Reply({}, 429, {"Retry-After": "0.01"})] * 4, Reply({}, 503))
    assert (await ask(judge))["answers"]["ok"]["noul"] == 0.95
    assert len(judge.requests) == 6


async def test_the_steps_own_timeout_applies(judge):
    judge.will(NEVER)
    with pytest.raises(Failure) as raised:
        await ask(judge, timeout_ms=50)
    assert raised.value.failure_class == "timeout"


async def test_a_model_is_not_followed_to_another_host(judge, chat):
    with StandIn() as other:
        for server in (judge, chat):
            server.will(Reply({}, 307, {"Location": other.url}))
            with pytest.raises(Failure):
                await ask(server)
        assert not other.requests


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "Sure! {} Hope that helps."])
async def test_a_chat_model_judges_and_its_confidence_is_marked_as_a_claim(chat, wrapping):
    chat.will(says(wrapping.format(json.dumps(GIVEN))))
    reply = await ask(chat)
    answers = reply["answers"]
    check_answers(QUESTIONS, answers)
    assert answers["ok"]["noul"] < 0.5
    assert (answers["topic"]["choice"], answers["topic"]["confidence"]) == ("```b```", 0.7)
    assert answers["level"]["score"] == 2
    assert reply["confidence_is_claimed"] is True


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(GIVEN)[:-20],
        "I cannot help with that.",
        json.dumps(GIVEN | {"topic": {"answer": "unknown", "confidence": 99}}),
        json.dumps(GIVEN | {"ok": {"answer": True, "confidence": 700}}),
        json.dumps({"ok": GIVEN["ok"]}),
        f"Either {json.dumps(GIVEN)} or {json.dumps(GIVEN)}",
    ],
    ids=["truncated", "prose", "unknown label", "impossible", "incomplete", "two answers"],
)
async def test_a_malformed_chat_answer_never_becomes_a_verdict(chat, text):
    chat.will(says(text))
    with pytest.raises(Failure) as raised:
        await ask(chat)
    assert raised.value.code == "model_error"


async def test_a_chat_models_refusal_refuses_every_question(chat):
    chat.will(says(None, refusal="No."))
    assert (await ask(chat))["answers"] == {name: {"type": "refusal"} for name in QUESTIONS}
