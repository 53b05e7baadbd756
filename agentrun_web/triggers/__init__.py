"""Webhooks, schedules, batches and callbacks: what is set up, and what it reads and sends."""
