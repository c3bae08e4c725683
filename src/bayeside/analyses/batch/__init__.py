"""Every row of a table of results."""
