"""What a server does by the clock. A chore reads first, and writes only if something is due."""

from agentrun_web.actions.erasing import prune
from agentrun_web.actions.scheduling import start_due_runs
from agentrun_web.evaluation.spot_checks import draw_spot_checks
from agentrun_web.notifications.sending import send_due_notices
from agentrun_web.reviews.queues import members_of
from agentrun_web.reviews.timing import ring_due_alarms
from agentrun_web.runner.day_budgets import free_budget_waiters
from agentrun_web.runner.ownership import wake_overdue_runs
from agentrun_web.runner.service import Chore
from agentrun_web.runs.catalogue import catalogue_finished_runs
from agentrun_web.runs.files import drop_unused_uploads
from agentrun_web.triggers.batches import feed_batches
from agentrun_web.triggers.sending import drop_old_messages, send_callbacks
from agentrun_web.triggers.uploads import drop_unused_sheets
from agentrun_web.triggers.webhooks import drop_old_deliveries


def send_notices() -> None:
    send_due_notices(members_of)


CHORES = [
    Chore(feed_batches, every_s=0.1),
    Chore(start_due_runs, every_s=1),
    Chore(send_callbacks, every_s=0.5),
    Chore(drop_unused_sheets, every_s=600),
    Chore(drop_old_deliveries, every_s=3600),
    Chore(drop_old_messages, every_s=3600),
    Chore(wake_overdue_runs, every_s=0.5),
    Chore(ring_due_alarms, every_s=0.5),
    Chore(free_budget_waiters, every_s=1),
    Chore(send_notices, every_s=1),
    Chore(catalogue_finished_runs, every_s=1),
    Chore(draw_spot_checks, every_s=1),
    Chore(prune, every_s=600),
    Chore(drop_unused_uploads, every_s=600),
]
