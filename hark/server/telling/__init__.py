"""Choose and word what an agent is told."""
