"""How this process reaches the database, and how its parts hear of changes."""
