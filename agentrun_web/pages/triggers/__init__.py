"""Setting up the ways in and out of a workflow."""
