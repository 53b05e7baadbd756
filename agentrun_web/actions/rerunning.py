"""Running again, as a new run that starts with the results of an old one."""

from django.db.models import Exists, OuterRef, QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language.codec import JsonObject, pointer_step
from agentrun_web.language.paths import replace
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.reviews.models import Review
from agentrun_web.reviews.opening import holding_their_run
from agentrun_web.runner.recalling import state_at
from agentrun_web.runs import references, reusing
from agentrun_web.runs.creating import create_run, new_run
from agentrun_web.runs.events import Event, events_of
from agentrun_web.runs.files import copy_files
from agentrun_web.runs.models import Rerun, Run, Status
from agentrun_web.runs.reading import find_run
from agentrun_web.triggers import batches

MOST_RETRIED_AT_ONCE = 1000


def retryable(runs: QuerySet[Run]) -> QuerySet[Run]:
    retried = Rerun.objects.filter(source_id=OuterRef("pk"), is_retry=True)
    doubts = holding_their_run(Review.objects.filter(run_id=OuterRef("pk")))
    failed = runs.filter(~Exists(retried), ~Exists(doubts), status=Status.FAILED)
    return failed.exclude(payload_key="")


def retry_run(run_id: str, *, by: User) -> Run:
    """Go on from the step that failed, on the same version and with the same idempotency keys."""
    require(by, Right.AUTHOR)
    source = find_run(run_id, by=by)
    _refuse_unless_retryable(source)
    events = _whole_record(source)
    return _run_again(source, events, reusing.before_failure(events), {}, by=by, is_retry=True)


def retry_runs(runs: QuerySet[Run], *, by: User) -> list[Run]:
    """Retry those that can be, the oldest first, up to `MOST_RETRIED_AT_ONCE`."""
    require(by, Right.AUTHOR)
    retries = []
    for run_id in (
        retryable(runs).order_by("id").values_list("pk", flat=True)[:MOST_RETRIED_AT_ONCE]
    ):
        try:
            retries.append(retry_run(run_id, by=by))
        except Conflict:  # somebody else has just retried or erased it
            continue
    return retries


def fork_run(run_id: str, execution_path: str, changes: JsonObject, *, by: User) -> Run:
    """A test that reaches that step as the source did, and goes on with values changed by path."""
    require(by, Right.AUTHOR)
    source = find_run(run_id, by=by)
    events = _whole_record(source)
    state = state_at(source, execution_path, events)
    if state is None:
        raise invalid("/executionPath", "The run did not reach this step.")
    for path, value in changes.items():
        try:
            if not path or path.startswith("$"):
                raise LookupError(path)
            state = replace(state, path, value)
        except LookupError:
            message = f'There is no "{path}" to change at this step.'
            raise invalid("/changes" + pointer_step(path), message) from None
    start = events[0].detail
    earlier = start.get("changes", {})
    more = {"changes": earlier | {execution_path: earlier.get(execution_path, {}) | changes}}
    if "fixtures" not in start:
        pins = start.get("pins", {})
        more["pins"] = pins | {"effect": pins.get("effect", {}) | _results_of_acting(events)}
    reused = reusing.before_step(events, execution_path)
    return _run_again(source, events, reused, more, by=by, is_retry=False)


def _refuse_unless_retryable(source: Run) -> None:
    if source.status != Status.FAILED:
        raise Conflict(f"Only a failed run can be retried, and this one is {source.status}.")
    if retry := source.reruns.filter(is_retry=True).first():
        raise Conflict("This failure has already been retried.", retry=retry.pk)
    if holding_their_run(source.reviews.all()).exists():
        raise Conflict("One of its calls has an unknown outcome. Decide that review first.")


def _whole_record(source: Run) -> list[Event]:
    events = events_of(source.pk)
    if events[0].is_erased:
        raise Conflict("This run's data was erased, so it cannot be run again.")
    return events


def _results_of_acting(events: list[Event]) -> JsonObject:
    """A test cannot make calls that act, so they get the answers that they got before."""
    sent = (event for event in events if event.type == "effect.started")
    acting = {
        event.path for event in sent if event.detail.get("safety", "read_only") != "read_only"
    }
    return {
        event.path: {"result": event.detail["result"]}
        for event in events
        if event.type == "effect.answered" and event.path in acting
    }


def _run_again(
    source: Run,
    events: list[Event],
    reused: list[Event],
    more: JsonObject,
    *,
    by: User,
    is_retry: bool,
) -> Run:
    trigger = "retry" if is_retry else "fork"
    run = Run(workflow=source.workflow, version=source.version, started_by=by, trigger=trigger)
    run.token_id = source.token_id if is_retry else None
    run.is_test = source.is_test or not is_retry
    run.reference = source.reference
    link = Rerun(run=run, source=source, is_retry=is_retry, last_reused=len(reused) + 1)
    start = {"actsAs": source.pk} | events[0].detail | more
    start |= {"by": by.username, "trigger": trigger, "test": run.is_test, "source": source.pk}

    def store_link() -> None:
        if not Run.objects.filter(pk=source.pk).exclude(payload_key="").exists():
            raise Conflict("This run's data has just been erased.")
        if is_retry:
            _refuse_unless_retryable(source)
            references.pass_on(source, run)
            batches.take_the_place(source, run)
        link.save(force_insert=True)
        copy_files(source.pk, run.pk)
        log.record(by.username, "run.retried" if is_retry else "run.forked", source.pk, run=run.pk)

    return create_run(new_run(run, start, reused=reused, along_with=store_link))
