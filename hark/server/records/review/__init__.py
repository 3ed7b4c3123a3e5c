"""What only people do: the inbox, verdicts, undo and stale rules."""
