"""Signing in, and the administration of users, tokens and the audit log."""
