"""Sessions, what each was told (receipts), and what hooks captured in it.

It may use `work.models` and `records`, but not `work.reports`.
"""
