"""The `hark` command. It reaches the server over HTTP."""
