"""Text on its way in or out: imports, exports to the repository, and archives."""
