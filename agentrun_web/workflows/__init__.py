"""Workflows, their drafts and their published versions."""
