"""The results API, under /api/v1."""
