"""Severity: which pixels are leaf and which are lesion, and their ratio."""
