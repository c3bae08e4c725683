"""Tipping points and bounds, in words and tables."""
