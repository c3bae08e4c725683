"""Meta-analysis, and a prior borrowed from earlier trials."""
