"""How much a workflow may spend on models. Calls count too, so an unpriced model is bounded."""

from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from typing import Any

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit.log import record
from agentrun_web.connections import catalog
from agentrun_web.connections.catalog import Catalog
from agentrun_web.connections.models import Setting
from agentrun_web.storage.writer import write


@dataclass(frozen=True, slots=True)
class Budget:
    run_calls: int = 1000
    run_usd: float = 10.0
    day_calls: int = 20_000
    day_usd: float = 200.0


def today() -> date:
    return datetime.now(UTC).date()


def setting_of(workflow_id: int | None) -> str:
    return f"budget {workflow_id}" if workflow_id else "budget"


def budget_of(known: Catalog, workflow_id: int | None) -> Budget:
    usual: dict[str, Any] = known.settings.get(setting_of(None), {})
    return Budget(**known.settings.get(setting_of(workflow_id), usual))


def save_budget(workflow_id: int | None, subject: str, budget: Budget | None, *, by: User) -> None:
    """A `workflow_id` of None sets the usual budget, and a `budget` of None returns to it."""
    require(by, Right.ADMINISTER)

    def change() -> None:
        if budget:
            Setting(name=setting_of(workflow_id), value=asdict(budget)).save()
        else:
            Setting.objects.filter(name=setting_of(workflow_id)).delete()
        record(by.username, "budget.changed", subject, budget=budget and asdict(budget))
        catalog.changed()

    write(change)
