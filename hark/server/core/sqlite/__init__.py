"""Django's SQLite backend, with a write lock that passes on quickly."""
