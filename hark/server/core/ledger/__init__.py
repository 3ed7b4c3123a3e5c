"""The write gate, the hash chain, and its check."""
