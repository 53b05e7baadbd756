"""Which values exist at each step, and of what types."""

from agentrun_web.language.checker.asking import Types, values_at

__all__ = ["Types", "values_at"]
