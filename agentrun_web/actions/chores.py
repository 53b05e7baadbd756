"""What a server does by the clock. A chore reads first, and writes only if something is due."""

from agentrun_web.actions.erasing import prune
from agentrun_web.notifications.sending import send_due_notices
from agentrun_web.reviews.queues import members_of
from agentrun_web.reviews.timing import ring_due_alarms
from agentrun_web.runner.day_budgets import free_budget_waiters
from agentrun_web.runner.ownership import wake_overdue_runs
from agentrun_web.runner.service import Chore
from agentrun_web.runs.catalogue import catalogue_finished_runs
from agentrun_web.runs.files import drop_unused_uploads


def send_notices() -> None:
    send_due_notices(members_of)


CHORES = [
    Chore(wake_overdue_runs, every_s=0.5),
    Chore(ring_due_alarms, every_s=0.5),
    Chore(free_budget_waiters, every_s=1),
    Chore(send_notices, every_s=1),
    Chore(catalogue_finished_runs, every_s=1),
    Chore(prune, every_s=600),
    Chore(drop_unused_uploads, every_s=600),
]
