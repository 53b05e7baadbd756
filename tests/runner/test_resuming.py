"""A run cut off after any event of its journal, and resumed by the real runner."""

import asyncio
from collections import Counter

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.db.models import F

from agentrun_web.accounts.users import add_user
from agentrun_web.actions.publishing import create_workflow
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.adapters.tools import python
from agentrun_web.connections.changes import save_connection
from agentrun_web.connections.models import Connection, Kind, Safety, Tool
from agentrun_web.connections.registry import tool_for
from agentrun_web.language.failures import effect_failure
from agentrun_web.reviews.deciding import decide
from agentrun_web.reviews.models import Review
from agentrun_web.runner import calls, ownership
from agentrun_web.runner.service import Runner
from agentrun_web.runs.catalogue import catch_up
from agentrun_web.runs.creating import create_run, new_run
from agentrun_web.runs.events import events_of
from agentrun_web.runs.models import DayTally, Run
from agentrun_web.runs.reading import once_settled
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage import writer
from tests.support import build
from tests.support.generating import INPUT, SCRIPT, generate
from tests.support.server import eventually

sent = []


async def tool(n: float, idempotency_key: str) -> dict:
    sent.append(idempotency_key)
    await asyncio.sleep(0.001 * (n % 3))
    if n % 5 == 0:
        raise effect_failure("http_5xx", "It failed.")
    return {"n": n + 1}


@pytest.fixture
def user(transactional_db, monkeypatch):
    monkeypatch.setattr(python, "load", lambda group, name: tool)
    user = add_user("admin", ["admin"], None, by="the tests")
    tools = [Tool(name="next", config={"remote_name": "next"}, safety=Safety.READ_ONLY)]
    save_connection(Connection(name="next", kind=Kind.PYTHON), by=user, tools=tools)
    runner = Runner([])
    runner.start()
    yield user
    runner.stop()


def record_of(run, user):
    asyncio.run(once_settled(run.pk, 60, by=user))
    return events_of(run.pk)


def resumed(source, events, user):
    """The same run, as a crash after these events would have left it."""
    run = Run(workflow=source.workflow, version=source.version, is_test=True, trigger="api")
    return record_of(
        create_run(new_run(run, events[0].detail | {"actsAs": source.pk}, reused=events[1:])), user
    )


def calls_in(events, *types):
    keys = {
        (one.path, one.request): one.detail["idempotencyKey"]
        for one in events
        if one.type == "effect.started"
    }
    return Counter(keys[one.path, one.request] for one in events if one.type in types)


def test_resuming_after_any_event_gives_the_same_result_and_repeats_no_finished_call(user):
    cuts = 0
    for seed in range(10):
        create_workflow(f"flow-{seed}", generate(seed), by=user)
        run = start_run(Start(f"flow-{seed}", INPUT, by=user, trigger="api", pins=SCRIPT))
        whole = record_of(run, user)
        for cut in range(1, len(whole), 1 + len(whole) // 60):
            sent.clear()
            again = resumed(run, whole[:cut], user)
            ending, expected = again[-1].detail, whole[-1].detail
            assert again[-1].type == "run.finished", (seed, cut)
            assert (ending["status"], ending.get("output")) == (
                expected["status"],
                expected.get("output"),
            ), (seed, cut)
            for key, finished in calls_in(whole[:cut], "effect.answered", "effect.failed").items():
                is_over = finished == 2 or key in calls_in(whole[:cut], "effect.answered")
                assert sent.count(key) <= (0 if is_over else 1), (seed, cut)
            cuts += 1
    assert cuts > 200


def test_a_record_that_disagrees_with_the_document_sends_nothing_and_asks_a_person(user):
    create_workflow(
        "two",
        build.flow(build.call("a", "next", {"n": "{n}"}), build.call("b", "next", {"n": 1})),
        by=user,
    )
    run = start_run(Start("two", {"n": 1}, by=user, trigger="api"))
    whole = record_of(run, user)
    whole[0].detail["input"] = {"n": 2}
    sent.clear()
    again = resumed(run, whole[:5], user)
    assert (again[-1].type, sent) == ("run.waiting", [])
    assert Review.objects.get().type == "mismatch"


def test_a_decision_just_after_the_claim_is_loaded_need_not_wait_for_other_branches(
    user, monkeypatch
):
    slow = build.chain(build.review("first"), build.call("slow", "next", {"n": 1}, deadline_s=60))
    create_workflow("both", build.flow(build.together(slow, build.review("second"))), by=user)
    run = start_run(Start("both", {}, by=user, trigger="api"))
    record_of(run, user)
    first, second = Review.objects.filter(run=run).order_by("label")
    load = ownership.load_claims

    def load_and_decide(runs):
        claims = load(runs)
        if claims:
            decide(second.pk, "approve", by=user)
        return claims

    def told():
        return [event.label for event in events_of(run.pk) if event.type == "review.decided"]

    async def until_both_are_told(*_):
        await asyncio.to_thread(eventually, lambda: len(told()) == 2, 20)
        return {}

    monkeypatch.setattr(ownership, "load_claims", load_and_decide)
    monkeypatch.setattr(python.PythonTool, "send", until_both_are_told)
    decide(first.pk, "approve", by=user)
    assert record_of(run, user)[-1].detail["status"] == "complete"


def test_a_database_error_in_one_item_stops_no_other_for_good(user, monkeypatch):
    async def away_once(name, workflow_id):
        monkeypatch.setattr(calls, "tool_for", tool_for)
        raise OperationalError("the database is away")

    monkeypatch.setattr(calls, "tool_for", away_once)
    branches = build.review("ask"), build.each("items", build.call("a", "next", {"n": "{item}"}))
    create_workflow("both", build.flow(build.together(*branches), output="results"), by=user)
    run = start_run(Start("both", {"items": [1, 2, 3]}, by=user, trigger="api"))
    assert record_of(run, user)[-1].type == "run.waiting"
    decide(Review.objects.get(run=run).pk, "approve", by=user)
    assert record_of(run, user)[-1].detail["output"] == [{"n": 2}, {"n": 3}, {"n": 4}]


def test_news_for_a_runs_new_owner_is_no_fault_to_the_old_one(user, monkeypatch, caplog):
    async def deposed_meanwhile(*_):
        def take_over():
            Run.objects.update(epoch=F("epoch") + 1)
            wake(Run.objects.get().pk, "review.decided", {"review": "the new owner's"})

        await asyncio.to_thread(writer.write, take_over)
        await asyncio.Future()

    monkeypatch.setattr(python.PythonTool, "send", deposed_meanwhile)
    create_workflow("slow", build.flow(build.call("slow", "next", {"n": 1})), by=user)
    start_run(Start("slow", {}, by=user, trigger="api"))
    told = eventually(lambda: [one for one in caplog.messages if one.startswith("The run ")])
    assert told == ["The run was interrupted, and will be resumed: another process owns the run"]


def test_an_upgrade_finds_the_sizes_of_earlier_runs_and_those_not_yet_tallied(user):
    create_workflow("short", build.flow(build.put("done", True), output="done"), by=user)
    create_workflow("asking", build.flow(build.review("ask")), by=user)

    def ran(slug, size):
        record_of(start_run(Start(slug, {"text": "x" * size}, by=user, trigger="api")), user)

    ran("short", 1)
    catch_up()
    ran("short", 50_000)
    ran("asking", 1)
    call_command("migrate", "runs", "0004", verbosity=0)
    call_command("migrate", "runs", verbosity=0)
    catch_up()
    assert DayTally.objects.get().runs == 2
    found = Run.objects.order_by("id").values_list("ends_bytes", "search__catalogued")
    assert [(size // 1000, is_in) for size, is_in in found] == [(0, True), (50, True), (0, False)]
