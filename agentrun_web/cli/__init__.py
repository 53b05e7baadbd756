"""The agentrun command."""
