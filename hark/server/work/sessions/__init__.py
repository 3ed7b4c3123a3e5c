"""Sessions, what each was told (receipts), and what hooks captured in it."""
