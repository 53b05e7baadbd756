"""Design, run, review and audit AgentRun workflows. docs/python.md describes what is named here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentrun_web.adapters.agent_tool import workflow_tool
    from agentrun_web.adapters.library import (
        WorkflowInvalid,
        run_workflow,
        run_workflow_sync,
        validate_workflow,
    )
    from agentrun_web.adapters.local import Result
    from agentrun_web.interpreter.requests import EffectRequest, JudgeRequest, NodeRequest
    from agentrun_web.language.failures import Failure, effect_failure

__all__ = [
    "EffectRequest",
    "Failure",
    "JudgeRequest",
    "NodeRequest",
    "Result",
    "WorkflowInvalid",
    "effect_failure",
    "run_workflow",
    "run_workflow_sync",
    "validate_workflow",
    "workflow_tool",
]

_HOMES = ("adapters.library", "language.failures", "adapters.agent_tool")


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that commands which need no engine start at once."""
    for home in _HOMES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{home}"), name, None):
            return found
    raise AttributeError(name)
