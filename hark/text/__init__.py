"""Plain text: scrubbing, escaping, globs, search terms and the scorer.

It may use only the standard library.
"""
