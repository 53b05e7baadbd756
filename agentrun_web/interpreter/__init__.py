"""Walks a workflow's tree against a host. No Django and no I/O."""
