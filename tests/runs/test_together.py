"""Requests and runs that share a trip to the database keep their own rights and outcomes."""

import asyncio
import gc
import random
import threading
from functools import partial

import psycopg
import pytest
from django.db import Error, IntegrityError, connection

from agentrun_web.accounts.tokens import bearer_of, create_token, user_of_token
from agentrun_web.accounts.users import add_user
from agentrun_web.actions.publishing import create_workflow
from agentrun_web.actions.referencing import set_reference
from agentrun_web.actions.starting import Start, start_run, start_run_async
from agentrun_web.audit import log
from agentrun_web.audit.models import Entry
from agentrun_web.refusals import Forbidden, Invalid, NotFound
from agentrun_web.runner import ownership
from agentrun_web.runner.service import Runner
from agentrun_web.runs.batches import Release
from agentrun_web.runs.events import events_of
from agentrun_web.runs.journal import Committer, Head, Journal, JournalLost
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import once_settled
from agentrun_web.runs.references import Duplicate
from agentrun_web.storage import writer
from agentrun_web.storage.gathering import Gathered
from agentrun_web.storage.transactions import apart
from tests.support.invoices import ACME, invoice_flow
from tests.support.server import eventually


@pytest.fixture
def admin(transactional_db):
    admin = add_user("admin", ["admin"], None, by="the tests")
    admin.workflow = create_workflow("pay", invoice_flow(), by=admin).workflow
    return admin


def at_once(asks):
    async def all_of_them():
        return await asyncio.gather(*(ask() for ask in asks), return_exceptions=True)

    return asyncio.run(all_of_them())


@pytest.mark.parametrize("seed", range(3))
def test_starts_that_arrive_together_are_each_answered_as_if_alone(admin, seed):
    auditor = add_user("auditor", ["auditor"], None, by="the tests")
    create_workflow("once", invoice_flow(), by=admin)
    set_reference("once", "{number}", is_unique=True, by=admin)
    start = partial(Start, by=admin, trigger="api")
    kinds = {
        "plain": lambda n: start("pay", ACME | {"number": str(n)}),
        "keyed": lambda n: start("pay", ACME, idempotency_key="same"),
        "unique": lambda n: start("once", ACME),
        "unfit": lambda n: start("pay", {}),
        "unknown": lambda n: start("nothing", ACME),
        "barred": lambda n: start("pay", ACME, by=auditor),
    }
    order = random.Random(seed).sample([*kinds] * 50, 300)
    outcomes = at_once(partial(start_run_async, kinds[kind](n)) for n, kind in enumerate(order))
    got = {kind: [] for kind in kinds}
    for n, (kind, outcome) in enumerate(zip(order, outcomes, strict=True)):
        got[kind].append(outcome)
        if kind == "plain":
            assert events_of(outcome.pk)[0].detail["input"]["number"] == str(n)
    for kind, refusal in {"unfit": Invalid, "unknown": NotFound, "barred": Forbidden}.items():
        assert all(isinstance(outcome, refusal) for outcome in got[kind])
    assert len({run.pk for run in got["keyed"]}) == 1
    assert sum(isinstance(outcome, Duplicate) for outcome in got["unique"]) == 49
    assert Run.objects.count() == 52


def test_readers_that_arrive_together_see_only_what_each_may(admin):
    secrets = [
        create_token(admin, by="the tests", only_workflows={admin.workflow.pk: "pay"}) for _ in "ab"
    ]
    mine, other, nobody = at_once(partial(bearer_of, secret) for secret in (*secrets, "wrong"))
    assert nobody is None and mine.limited_token_id == user_of_token(secrets[0]).limited_token_id
    run = start_run(Start("pay", ACME, by=mine, trigger="api"))
    asks = [(run.pk, 0, mine), (run.pk, 0, other), (run.pk, 60, other), ("gone", 60, admin)]
    asks += [(run.pk, 0.05, admin)]
    seen = at_once(partial(once_settled, pk, wait_s, by=user) for pk, wait_s, user in asks)
    assert [type(one) for one in seen] == [Run, NotFound, NotFound, NotFound, Run]


def test_a_slow_trip_does_not_hold_up_those_who_come_later():
    overtaken = threading.Event()

    def answer_all(questions):
        return [overtaken.wait(30)] if questions == ["slow"] else [overtaken.set()]

    async def one_after_the_other():
        ask = Gathered(answer_all).ask
        slow = ask("slow")
        await asyncio.sleep(0)
        await ask("quick")
        return await slow

    assert asyncio.run(one_after_the_other())


def test_a_run_that_cannot_be_handed_back_takes_no_other_with_it(admin):
    for _ in range(3):
        start_run(Start("pay", ACME, by=admin, trigger="api"))
    claims = ownership.load_claims(writer.write(partial(ownership.claim_queued, None, 3)))

    async def finish_all():
        committer, closings = Committer(ownership.hand_back), []
        for claim, final_seq in zip(claims, (2, -1, 2), strict=True):
            journal = Journal(Head.after(claim.past, b"key"), 1, committer, lambda: None)
            release = Release(claim.run.pk, "complete", final_seq=final_seq)
            closings.append(journal.close("run.finished", {}, release))
        return await asyncio.gather(*closings, return_exceptions=True)

    first, broken, last = asyncio.run(finish_all())
    assert (first, type(broken), last) == (True, JournalLost, True)
    stored = [(run.status, len(events_of(run.pk))) for run in Run.objects.order_by("id")]
    assert stored == [("complete", 2), ("running", 1), ("complete", 2)]


@pytest.mark.parametrize("others", [0, 2])
def test_a_change_that_fails_halfway_leaves_nothing(admin, others):
    def halfway():
        log.record("admin", "half.done", "")
        Run.objects.create(workflow=admin.workflow, version=admin.workflow.latest, epoch=-1)

    is_busy, all_queued = threading.Event(), threading.Event()
    writer.submit(lambda: (is_busy.set(), all_queued.wait()))
    is_busy.wait()
    changes = [halfway, *[partial(log.record, "admin", "whole.done", "")] * others]
    failed, *rest = map(writer.submit, changes)
    all_queued.set()
    assert isinstance(failed.exception(), IntegrityError)
    assert [one.exception() for one in rest] == [None] * others
    logged = Entry.objects.filter(action__endswith=".done").values_list("action", flat=True)
    assert list(logged) == ["whole.done"] * others


def test_a_part_of_a_change_is_undone_with_its_own_parts_and_no_more(admin):
    def done(name):
        log.record("admin", f"{name}.done", "")

    def refused():
        # It fails inside an `atomic` with no savepoint, which marks the connection as broken.
        Run.objects.bulk_create([Run(workflow=admin.workflow, version_id=1, epoch=-1)])

    def outer():
        apart(partial(done, "inner"))
        assert isinstance(apart(refused), IntegrityError)
        Entry.objects.create(action="outer.done")
        refused()

    def change():
        done("before")
        assert isinstance(apart(outer), IntegrityError)
        Entry.objects.create(action="after.done")

    writer.write(change)
    logged = Entry.objects.filter(action__endswith=".done").order_by("id")
    assert [one.action for one in logged] == ["before.done", "after.done"]


@pytest.mark.postgres_only
def test_the_writer_goes_on_after_losing_postgres_between_two_changes(admin):
    def cut_off():
        with psycopg.connect(**connection.get_connection_params(), autocommit=True) as other:
            other.execute(
                "SELECT pg_terminate_backend(%s, 10000)", [connection.connection.info.backend_pid]
            )

    def change():
        log.record("admin", "lost.done", "")
        cut_off()
        apart(lambda: None)
        log.record("admin", "lost.done", "")

    with pytest.raises(Error):
        writer.write(change)
    writer.write(partial(log.record, "admin", "next.done", ""))
    assert [one.action for one in Entry.objects.filter(action__endswith=".done")] == ["next.done"]


def test_a_finished_runs_data_is_freed_without_a_collection(admin):
    def runs_in_memory():
        return [one.run_id for one in gc.get_objects() if type(one) is Head]

    runner = Runner([])
    runner.start()
    gc.disable()
    try:
        run = start_run(Start("pay", ACME, by=admin, trigger="api"))
        assert asyncio.run(once_settled(run.pk, 60, by=admin)).status == "complete"
        eventually(lambda: run.pk not in runs_in_memory(), 10)
    finally:
        gc.enable()
        runner.stop()
