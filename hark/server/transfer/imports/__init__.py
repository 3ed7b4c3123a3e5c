"""Import other people's files as batches of candidates, which a person accepts at once."""
