"""Bayes at the bedside: how probable is an effect that matters?

>>> import bayeside as bs
>>> result = bs.Estimate.parse("HR 0.76 (95% CI 0.55-1.04)")
>>> round(bs.posterior(result).prob_below(0.9), 2)
0.85
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from bayeside.choices import OpenChoice as OpenChoice
from bayeside.display import Displayable
from bayeside.errors import AccuracyError as AccuracyError
from bayeside.errors import InputError as InputError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from bayeside.diagnosis import *  # noqa: F403
    from bayeside.distributions import *  # noqa: F403
    from bayeside.evidence import *  # noqa: F403
    from bayeside.inference import *  # noqa: F403

Displayable.presenter = lambda: import_module("bayeside.analyses.present")

# A name is looked for in this order when it is first used, so a program loads only as much as it needs.
_PACKAGES = (
    "distributions",
    "evidence",
    "inference",
    "diagnosis",
    "priors",
    "robustness",
    "meta",
    "design",
    "tables",
    "reanalysis",
    "regression",
)


def __dir__() -> list[str]:
    names = [name for package in _PACKAGES for name in import_module(f"bayeside.{package}").__all__]
    return ["AccuracyError", "InputError", "OpenChoice", *names]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return __dir__()
        if not name.startswith("_"):
            if name.isidentifier() and find_spec(f"bayeside.{name}"):
                return import_module(f"bayeside.{name}")
            for package in _PACKAGES:
                if name in (home := import_module(f"bayeside.{package}")).__all__:
                    return globals().setdefault(name, getattr(home, name))
        raise AttributeError(f"module 'bayeside' has no attribute {name!r}")
