"""The workflows pages."""
