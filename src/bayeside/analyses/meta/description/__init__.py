"""Meta-analyses, meta-regressions and borrowed priors, in words and tables."""
