"""Plain text: scrubbing, escaping, globs, search terms and the scorer."""
