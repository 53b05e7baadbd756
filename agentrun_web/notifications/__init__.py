"""Tells people that cases are waiting. A message holds a link, and nothing of the case."""
