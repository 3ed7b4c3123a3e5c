"""`hark check`: test a change, or past commits, against the team's rules."""
