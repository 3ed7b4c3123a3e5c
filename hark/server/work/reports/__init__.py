"""What agents and their hooks report: entries, events, handoffs, their drafts and lessons."""
