"""The MCP server, which offers chosen workflows to agents as tools."""
