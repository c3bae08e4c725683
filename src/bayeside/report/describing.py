"""Which function describes each kind of result."""

from functools import singledispatch
from typing import Any

from bayeside.report.document import Document


@singledispatch
def describer(result: object, **options: Any) -> Document:
    """Each function that makes a document from a result registers here, under the result's type."""
    raise TypeError(f"{type(result).__name__} has no summary")
