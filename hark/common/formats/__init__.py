"""Read and edit files that belong to others: decision records, instructions, settings."""
