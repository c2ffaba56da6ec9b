"""A proxy that forwards an MCP tool call only once it is granted. Needs the extra `mcp`."""
