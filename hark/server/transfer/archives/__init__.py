"""A whole project out as JSON Lines, and back in as a new project."""
