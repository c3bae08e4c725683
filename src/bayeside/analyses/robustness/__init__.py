"""Whether a conclusion survives other priors, and losses to follow-up."""
