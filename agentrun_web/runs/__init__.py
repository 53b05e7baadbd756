"""Runs and their journals."""
