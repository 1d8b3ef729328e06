"""The database: the only record."""
