"""What a process tells its operators: logs and traces. Neither holds a run's data."""
