"""The outbox, the threads that drain it, and leases."""
