"""Designing, simulating and monitoring a trial."""
