"""The clinical record and its rules."""
