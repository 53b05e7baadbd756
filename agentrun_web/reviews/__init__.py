"""Cases put before people, and their decisions."""
