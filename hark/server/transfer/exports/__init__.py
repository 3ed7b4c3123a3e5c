"""The repository's files out: render them, and keep them current."""
