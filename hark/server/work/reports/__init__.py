"""What agents report: entries, handoffs and their drafts, lessons and the plan."""
