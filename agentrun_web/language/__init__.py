"""The workflow language: its models, values and checks. No Django and no I/O."""
