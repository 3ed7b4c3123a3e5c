"""The check at the stop: find what the agent has written through the shell, and send it back."""
