"""Adaptive trials with several arms, whose operating characteristics are simulated.

`specification.AdaptiveDesign` states a trial. `cohort` runs many copies of it together, with `ranking` for each
analysis and `allocation` for the randomisation. `simulation` sums the cohorts, `calibration` searches for a threshold,
and `trial.AdaptiveTrial` offers those two as methods.
"""
