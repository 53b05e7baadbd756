"""Starting a backtest."""

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.actions.publishing import require_valid
from agentrun_web.connections.procedures import read_procedures
from agentrun_web.evaluation import backtests
from agentrun_web.evaluation.models import Backtest
from agentrun_web.language.codec import Json
from agentrun_web.workflows.versions import find_workflow


def start_backtest(slug: str, document: Json, last: int, *, by: User) -> Backtest:
    """Replay the workflow's `last` finished, real runs through `document`. Nothing is called."""
    require(by, Right.AUTHOR)
    workflow = find_workflow(slug, by=by)
    require_valid(document, workflow.pk)
    return backtests.begin(workflow, document, last, read_procedures(), by=by)
