"""The MCP endpoint. A tool parses its arguments, calls one action or query, and answers."""
