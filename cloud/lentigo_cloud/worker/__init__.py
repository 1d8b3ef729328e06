"""Scoring stored captures, on Celery."""
