"""WebSockets that follow runs and the inbox."""
