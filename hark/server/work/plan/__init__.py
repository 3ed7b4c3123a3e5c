"""Keep the plan true: its lists, closing items and warnings, and features."""
