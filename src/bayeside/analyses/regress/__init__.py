"""Adjusted analysis of patients."""
