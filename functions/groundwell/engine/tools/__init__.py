"""The read-only tools, defined once for MCP and for the agent."""
