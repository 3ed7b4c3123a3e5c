"""Read what was written for or by coding agents: instructions, skills and memory."""
