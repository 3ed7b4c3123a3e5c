"""Remove text for good: a whole record, or one secret wherever it is."""
