"""What only Postgres needs. Nothing here is imported on SQLite."""
