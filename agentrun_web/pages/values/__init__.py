"""Showing JSON values to people, and letting them fill in or change one."""
