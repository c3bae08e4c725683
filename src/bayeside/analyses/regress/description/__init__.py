"""Regressions, and what is asked of them, in words and tables."""
