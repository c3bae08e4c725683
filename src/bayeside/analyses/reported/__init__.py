"""A published result."""
