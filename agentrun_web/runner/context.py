from dataclasses import dataclass

from agentrun_web.runner.budgets import Budgets
from agentrun_web.runner.calls import Calls
from agentrun_web.runner.recorder import Recorder
from agentrun_web.runner.scripts import Script
from agentrun_web.runner.waits import Waits
from agentrun_web.runs.models import Run


@dataclass(slots=True)
class RunContext:
    """The parts of one run's host."""

    run: Run
    recorder: Recorder
    waits: Waits
    calls: Calls
    script: Script
    budgets: Budgets
