"""The outbox, the threads that drain it, and leases.

It may use `lib`. `hark.wiring` says which function runs each job.
"""
