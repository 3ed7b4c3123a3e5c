"""Read decision records, whether a file holds one or a log of many."""
