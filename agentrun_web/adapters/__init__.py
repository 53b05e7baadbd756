"""Judges, agents, tools, the sandbox and fixtures. No Django."""
