"""Backups, restores, and the journal of what a restore must not undo."""
