"""The MCP endpoint. A tool parses its arguments, calls one action or query, and answers.

It may use `ops` and every layer below, and no other door.
"""
