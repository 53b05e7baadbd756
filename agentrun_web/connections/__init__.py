"""The host's tools, models and secrets."""
