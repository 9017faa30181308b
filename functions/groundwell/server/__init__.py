"""`groundwell serve`: the four functions, their workers and MCP in one process."""
