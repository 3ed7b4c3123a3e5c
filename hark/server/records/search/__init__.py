"""The search index, and the ranking behind search, briefs and the conflict check."""
