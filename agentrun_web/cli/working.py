"""`agentrun worker`."""

import argparse
import signal
import threading

from django.conf import settings

from agentrun_web.actions.chores import CHORES
from agentrun_web.refusals import Conflict
from agentrun_web.runner.service import Chore, Runner
from agentrun_web.storage.migrating import migrate
from agentrun_web.storage.models import Installation


def work(arguments: argparse.Namespace) -> int:
    if not settings.ON_POSTGRES:
        raise Conflict(
            "A worker needs Postgres: set DATABASE_URL. On SQLite, `agentrun serve` executes runs."
        )
    migrate()
    chores = CHORES if settings.PUBLIC_URL else [Chore(_learn_address, every_s=1), *CHORES]
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    runner = Runner(chores)
    runner.start()
    print("The worker is taking runs.", flush=True)
    while not stopping.wait(1):  # an endless wait cannot be interrupted on Windows
        pass
    runner.stop()
    return 0


def _learn_address() -> None:
    settings.PUBLIC_URL = Installation.objects.get().address
