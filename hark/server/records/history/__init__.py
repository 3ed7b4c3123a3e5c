"""The past: the record at any moment, and the rules that a rule replaced."""
