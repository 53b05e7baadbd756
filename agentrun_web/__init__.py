"""Design, run, review and audit AgentRun workflows."""
