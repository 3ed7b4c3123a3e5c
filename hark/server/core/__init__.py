"""What every server layer stands on: the database, cache, clock, outbound HTTP, jobs and ledger."""
