"""Shares runs among the workers of a Postgres database, through Procrastinate.

A trigger defers one job whenever a run is queued, in the same transaction. A job is only an offer:
the claim decides who owns the run. So a job may be lost or repeated, and Procrastinate's worker may
stop and start again, without harm to a run.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from django.conf import settings
from django.db import Error, connection
from django.db.models import Exists, OuterRef
from procrastinate import App, PsycopgConnector
from procrastinate.contrib.django import connector_params
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.jobs import Status as JobStatus
from procrastinate.manager import JobManager

from agentrun_web.runner import ownership
from agentrun_web.runs.models import Run, Status
from agentrun_web.storage import presence
from agentrun_web.storage.models import Share, Worker, live_workers
from agentrun_web.storage.writer import write

logger = logging.getLogger(__name__)

_RETRY_S = 1.0
_DROP_STALLED_JOBS = """
    DELETE FROM procrastinate_jobs job WHERE status = 'doing' AND NOT EXISTS (
        SELECT FROM procrastinate_workers
        WHERE id = job.worker_id AND last_heartbeat > now() - make_interval(secs => %s)
    )
"""
_OFFER_FORGOTTEN_RUNS = """
    SELECT agentrun_offer(id) FROM runs_run run
    WHERE status = 'queued' AND NOT is_held AND finished_at IS NULL
    AND NOT EXISTS (SELECT FROM procrastinate_jobs WHERE args ->> 'run_id' = run.id)
"""
_TAKE_WAITING_JOBS = """
    DELETE FROM procrastinate_jobs WHERE id IN (
        SELECT id FROM procrastinate_jobs WHERE status = 'todo' AND task_name = 'stretch'
        ORDER BY priority DESC, id LIMIT %s FOR UPDATE SKIP LOCKED
    ) RETURNING args ->> 'run_id'
"""


class _Jobs(JobManager):
    async def finish_job(self, job: Job, status: JobStatus, delete_job: bool) -> None:
        with suppress(ConnectorException):  # as when `sweep` has dropped it
            await super().finish_job(job, status, delete_job)


async def keep_taking(execute: Callable[[str], Awaitable[None]], at_once: int) -> None:
    """Until cancelled. `execute` lasts as long as the stretch, and shields it from that."""
    parameters = connector_params()
    # Jobs need not be durable: `sweep` offers again any run whose job is lost.
    parameters["options"] += " -c synchronous_commit=off"
    while True:
        app = App(connector=PsycopgConnector(kwargs=parameters, min_size=1, max_size=3, timeout=5))
        app.job_manager = _Jobs(app.connector)
        app.task(name="stretch", queue="runs")(execute)
        try:
            async with app.open_async():
                await app.run_worker_async(
                    queues=["runs"],
                    concurrency=at_once,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    shutdown_graceful_timeout=0,
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=settings.TAKEOVER_S / 4,
                    stalled_worker_timeout=3600,
                )
        except Exception as error:
            logger.warning("Taking jobs failed; trying again: %s", error.__cause__ or error)
        if (task := asyncio.current_task()) and task.cancelling():
            return
        await asyncio.sleep(_RETRY_S)


def take_backlog(most: int) -> list[str]:
    """The runs of jobs that wait behind those just fetched: fetching one costs more than a run."""
    with suppress(Error), connection.cursor() as cursor:
        cursor.execute(_TAKE_WAITING_JOBS, [max(0, most)])
        return [run_id for (run_id,) in cursor.fetchall()]
    return []


def sweep() -> None:
    """A chore. Takes runs away from workers that have gone silent."""
    if presence.may_judge_others():
        alive = Exists(live_workers().filter(pk=OuterRef("owner")))
        orphans = Run.objects.filter(~alive, status=Status.RUNNING)
        if orphans.exists():
            write(lambda: ownership.recover(orphans))
        Share.objects.exclude(worker__in=live_workers()).delete()
        Worker.objects.exclude(pk__in=live_workers()).delete()
    with connection.cursor() as cursor:
        cursor.execute(_DROP_STALLED_JOBS, [settings.TAKEOVER_S])
        cursor.execute(_OFFER_FORGOTTEN_RUNS)
