"""Every row of a table of results, each analysed apart. The package is not called `batch`, since its function is."""

from bayeside.reanalysis.table import batch

__all__ = ["batch"]
