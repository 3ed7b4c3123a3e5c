"""Django's PostgreSQL backend, with prepared statements, and safe behind PgBouncer."""
