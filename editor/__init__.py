"""The workflow editor: its page, its endpoints and the canvas."""
