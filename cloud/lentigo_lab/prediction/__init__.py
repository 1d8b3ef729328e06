"""Scoring photos in bulk, with the code that the edge and the worker use."""
