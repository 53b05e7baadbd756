"""What the runner does by the clock. A chore reads first, and writes only if something is due."""

from collections.abc import Callable

from agentrun_web.runner.ownership import overdue_runs, requeue
from agentrun_web.storage.writer import write


def wake_overdue_runs() -> None:
    if overdue_runs().exists():
        write(lambda: requeue(overdue_runs()))


CHORES: list[Callable[[], object]] = [wake_overdue_runs]
