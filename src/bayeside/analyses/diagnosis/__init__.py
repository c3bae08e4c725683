"""Diagnostic tests, and the prevalence behind them."""
