"""Trying a document against a workflow's history."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

from django.db import connection
from django.db.models import F
from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.evaluation.findings import Finding, Likeness, finding_of
from agentrun_web.evaluation.models import LONGEST_SILENCE, Backtest, Difference
from agentrun_web.evaluation.originals import Original, replay_original
from agentrun_web.evaluation.records import Record, history_of, records_in_batches, records_of
from agentrun_web.evaluation.rehearsals import Rehearsal, rehearse
from agentrun_web.interpreter.program import Program
from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.language.document import parse_document
from agentrun_web.refusals import Conflict, NotFound, invalid
from agentrun_web.reviews.opening import storable
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Workflow

MOST_RUNS = 10_000
KEPT_PER_WORKFLOW = 20
_MOST_AT_ONCE = 4
_LONGEST_PER_RUN_S = 30
_REPORT_EVERY_S = 0.5

logger = logging.getLogger(__name__)


def begin(workflow: Workflow, document: Json, last: int, procedures: str, *, by: User) -> Backtest:
    """`document` must be valid. The runs are replayed on a thread of this process."""
    if not 1 <= last <= MOST_RUNS:
        raise invalid("/last", f"Replay 1 to {MOST_RUNS:,} runs.")
    run_ids = list(history_of(workflow).values_list("pk", flat=True)[:last])
    backtest = Backtest(workflow=workflow, started_by=by, runs=len(run_ids), procedures=procedures)
    backtest.text = codec.encode(document).decode()

    def store() -> None:
        running = Backtest.objects.filter(ending="", heard_at__gt=timezone.now() - LONGEST_SILENCE)
        if running.count() >= _MOST_AT_ONCE:
            raise Conflict(f"{_MOST_AT_ONCE} backtests are running. Try again when one has ended.")
        backtest.save(force_insert=True)
        old = workflow.backtests.order_by("-id").values_list("pk", flat=True)[KEPT_PER_WORKFLOW:]
        Backtest.objects.filter(pk__in=list(old)).exclude(pk__in=running).delete()

    write(store)
    threading.Thread(target=_work, args=(backtest, run_ids), name="backtest", daemon=True).start()
    return backtest


def _work(backtest: Backtest, run_ids: list[str]) -> None:
    ending = "failed"
    try:
        for findings in _findings(backtest, run_ids):
            write(partial(_store, backtest.pk, findings))
        ending = "complete"
    except Exception:
        logger.exception("Backtest %s failed", backtest.pk)
    finally:
        connection.close()
        write(partial(_end, backtest.pk, ending))


def _findings(backtest: Backtest, run_ids: list[str]) -> Iterator[dict[str, Finding]]:
    """A few at a time, so that progress shows however slow the runs are."""
    program = _program_of(backtest)

    async def for_a_while(records: list[Record]) -> dict[str, Finding]:
        findings, until = dict[str, Finding](), time.monotonic() + _REPORT_EVERY_S
        while records and time.monotonic() < until:
            record = records.pop()
            try:
                finding = finding_of(*await _both_ways(record, program, backtest.procedures))
            except TimeoutError:
                finding = Finding(Likeness.NEEDS_LIVE, "It takes too long to replay.")
            findings[record.run_id] = finding
        return findings

    for records in records_in_batches(run_ids):
        while records:
            yield asyncio.run(for_a_while(records))


async def _both_ways(
    record: Record, program: Program, procedures: str
) -> tuple[Original, Rehearsal]:
    original = await replay_original(record)
    async with asyncio.timeout(_LONGEST_PER_RUN_S):
        return original, await rehearse(original, program, procedures)


def _program_of(backtest: Backtest) -> Program:
    return Program(parse_document(codec.decode(backtest.text)))


def _store(backtest_id: str, findings: dict[str, Finding]) -> None:
    counts = Counter(finding.likeness.value for finding in findings.values())
    added = {name: F(name) + count for name, count in counts.items()}
    Backtest.objects.filter(pk=backtest_id).update(heard_at=timezone.now(), **added)
    Difference.objects.bulk_create(
        Difference(
            backtest_id=backtest_id,
            run_id=run_id,
            likeness=finding.likeness,
            reason=storable(finding.reason),
        )
        for run_id, finding in findings.items()
        if finding.likeness != Likeness.SAME
    )


def _end(backtest_id: str, ending: str) -> None:
    Backtest.objects.filter(pk=backtest_id).update(ending=ending)
    hub.announce(_topic(backtest_id))


def _topic(backtest_id: str) -> str:
    return f"backtest {backtest_id}"


def find_backtest(slug: str, backtest_id: str, *, by: User) -> Backtest:
    require(by, Right.READ_RUNS)
    found = Backtest.objects.select_related("workflow", "started_by").defer("text", "procedures")
    if backtest := found.filter(workflow__slug=slug, pk=backtest_id).first():
        return backtest
    raise NotFound(f"There is no such backtest. A workflow keeps its last {KEPT_PER_WORKFLOW}.")


async def once_ended(slug: str, backtest_id: str, wait_s: float, *, by: User) -> Backtest:
    """The backtest once it has ended, or as it is after `wait_s`."""
    find = partial(find_backtest, slug, backtest_id, by=by)
    with hub.watch(_topic(backtest_id)) as ended:
        if (backtest := await on_pool(find)).status != "running" or not wait_s:
            return backtest
        waiting = asyncio.ensure_future(ended.wait())
        await asyncio.wait([waiting], timeout=wait_s)
        waiting.cancel()
    return await on_pool(find)


def replay_again(backtest: Backtest, run_id: str) -> tuple[Original, Rehearsal]:
    """A backtest stores no values, so showing one run side by side replays it."""
    is_ours = history_of(backtest.workflow).filter(pk=run_id).exists()
    if not (is_ours and (records := records_of([run_id]))):
        raise NotFound("This run is not in the workflow's history, or its data has been erased.")
    try:
        return asyncio.run(_both_ways(records[0], _program_of(backtest), backtest.procedures))
    except TimeoutError:
        raise Conflict("This run takes too long to replay.") from None
