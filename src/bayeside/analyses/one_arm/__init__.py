"""One group's proportion, rate or mean."""
