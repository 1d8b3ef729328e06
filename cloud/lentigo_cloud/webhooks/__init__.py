"""Telling other systems of urgent results."""
