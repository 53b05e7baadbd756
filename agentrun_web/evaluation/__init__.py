"""Evidence about a workflow: backtests, thresholds and test cases."""
