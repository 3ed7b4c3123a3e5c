"""`hark init`, `hark uninstall` and `hark doctor`: the harnesses' settings."""
