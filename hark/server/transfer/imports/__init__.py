"""Other people's files in: batches of candidates, and one verdict on a batch."""
