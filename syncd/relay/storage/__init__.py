"""A relay's database, in SQLite or PostgreSQL, and the queries on it."""
