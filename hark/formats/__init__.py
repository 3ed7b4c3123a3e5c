"""Read and edit files that belong to others: decision records, instructions, settings.

It may use `checks`, `text` and `base`, and no Django.
"""
