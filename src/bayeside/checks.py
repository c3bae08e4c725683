"""Checks of the numbers that users give. Each takes a number or an array and returns it as such."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayeside.errors import InputError, suggestion

MAX_COUNT = 10**10
MAX_MAGNITUDE = 1e100


def require(holds: Any, message: str, *values: Any, field: str | None = None) -> None:
    """Refuse unless `holds` everywhere; the message is formatted with the first offending values."""
    if holds is True or np.all(holds):
        return
    holds, *columns = np.broadcast_arrays(holds, *values)
    first = np.argmin(holds.ravel())
    raise InputError(message.format(*(f"{column.ravel()[first]:.12g}" for column in columns)), field)


def number(name: str, value: Any) -> Any:
    """A float or an array of floats; infinity passes and NaN does not."""
    try:
        if value is None or isinstance(value, str | bool):
            raise TypeError
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number, not {value!r:.60}", name) from None
    result = array if array.ndim else float(array)
    require(result == result, f"{name} must be a number, not {{}}", result, field=name)
    return result


def finite(name: str, value: Any) -> Any:
    value = number(name, value)
    require(
        abs(value) <= MAX_MAGNITUDE, f"{name} ({{}}) must be a finite number, at most 1e100 in size", value, field=name
    )
    return value


def positive(name: str, value: Any) -> Any:
    value = finite(name, value)
    require(value > 0, f"{name} ({{}}) must be above 0", value, field=name)
    require(value >= 1 / MAX_MAGNITUDE, f"{name} ({{}}) must be at least 1e-100; use smaller units", value, field=name)
    return value


def count(name: str, value: Any, least: int = 0) -> Any:
    """A whole number, as an int or an array of floats."""
    value = finite(name, value)
    require(value % 1 == 0, f"{name} ({{}}) must be a whole number", value, field=name)
    require(value >= least, f"{name} ({{}}) must be at least {least}", value, field=name)
    require(value <= MAX_COUNT, f"{name} ({{}}) is past the limit of 10 billion", value, field=name)
    return value if isinstance(value, np.ndarray) else int(value)


def probability(name: str, value: Any, *, closed: bool = False) -> Any:
    """A number between 0 and 1, which may equal them if `closed`."""
    value = number(name, value)
    message = f"{name} ({{}}) must lie between 0 and 1"
    require((value <= 1) | (value > 100), message + "; for {}% write {}", value, value, value / 100, field=name)
    require((value >= 0) & (value <= 1), message, value, field=name)
    require(closed | ((value > 0) & (value < 1)), message + ", and not at either", value, field=name)
    return value


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """One of the options, in any letter case, spelt as the option is."""
    for option in options:
        if isinstance(value, str) and value.strip().lower() == option.lower():
            return option
    raise InputError(f"{name} {value!r:.60} is not known; {suggestion(str(value)[:60], options)}", name)


def store(frozen: object, **values: Any) -> None:
    """Set the checked fields of a frozen dataclass while it is being built."""
    frozen.__dict__.update(values)


def store_rows(frozen: object, **values: Any) -> None:
    """`store` for numbers that may be columns of a table, which must then be equally long."""
    shapes = {value.shape for value in values.values() if isinstance(value, np.ndarray)}
    if len(shapes) > 1 or any(len(shape) != 1 for shape in shapes):
        raise InputError(f"{', '.join(values)} must be numbers, or lists of numbers that are equally long")
    store(frozen, **values)
