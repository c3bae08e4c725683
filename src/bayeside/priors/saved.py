"""A prior in a file: our own versioned JSON, and the mixtures that RBesT saves."""

import json
import math
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from bayeside import checks
from bayeside.distributions import Distribution, Mixture, parse_prior
from bayeside.distributions.base import need_distribution
from bayeside.errors import InputError, suggestion
from bayeside.evidence import find_measure
from bayeside.files import write_bytes
from bayeside.numerics.maps import IDENTITY
from bayeside.priors import rbest
from bayeside.priors.explained import WorthEvents, own_measure
from bayeside.priors.pooling import pool
from bayeside.priors.standard import NamedPrior
from bayeside.terms import MeasureName

FORMAT = 1
MAX_BYTES = 10**6


@dataclass(frozen=True)
class SavedPrior:
    """All that a prior's file holds, as `read_saved` returns it.

    Attributes:
        prior: The prior, in clinical units.
        measure: What it is for, if the file says.
        sd: The SD of one observation, for an effective sample size.
        source: Where the prior comes from.
        justification: Why it was chosen.

    >>> SavedPrior(Beta(20, 80), "proportion", source="A registry").prior
    Beta(20, 80)
    """

    prior: Distribution
    measure: MeasureName | None = None
    sd: float | None = None
    source: str | None = None
    justification: str | None = None

    def __post_init__(self) -> None:
        checks.store(self, measure=None if self.measure is None else find_measure(self.measure).name)
        checks.store(self, sd=None if self.sd is None else float(checks.positive("sd", self.sd)))
        for name in ("source", "justification"):
            if not isinstance(text := getattr(self, name), str | None):
                raise InputError(f"{name} must be text, not {text!r:.60}", name)


def save_prior(
    prior: Distribution,
    path: str | os.PathLike[str],
    *,
    measure: MeasureName | None = None,
    sd: float | None = None,
    source: str | None = None,
    justification: str | None = None,
    format: str = "bayeside",
) -> None:
    """Save a prior so that `read_prior` gives it back to the last digit.

    A prior with no formula, such as a numerical posterior, is refused: approximate it with `fit_mixture` first.

    Args:
        prior: The prior, in clinical units.
        path: The file to write, which must end in .json.
        measure: What the prior is for, such as "HR". By default, the measure that the prior itself records.
        sd: The SD of one observation, for an effective sample size.
        source: Where the prior comes from. A published prior gives its own citation.
        justification: Why it was chosen. A published prior gives its own rationale.
        format: "bayeside", or "rbest" for RBesT's `read_mix_json`, which keeps only the mixture and a normal's `sd`.
            There a log-normal or logit-normal prior becomes a normal mixture on that scale.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save_prior(Beta(20, 80), f"{folder}/prior.json", measure="proportion", source="A registry")
    ...     read_prior(f"{folder}/prior.json")
    Beta(20, 80)
    """
    if Path(path).suffix.lower() != ".json":
        raise InputError(f"the prior's file {os.fspath(path)!r} must end in .json")
    prior = need_distribution("prior", prior)
    measure = measure or own_measure(prior)
    if isinstance(prior, NamedPrior):
        source, justification = source or prior.citation, justification or f"{prior.name}: {prior.rationale}"
    saved = SavedPrior(prior.transform(IDENTITY), measure, sd, source, justification)
    if saved.prior.rows is not None:
        raise InputError("a file holds one prior, not a column of them")
    if checks.choice("format", format, ("bayeside", "rbest")) == "rbest":
        content = rbest.as_json(saved.prior, saved.sd, isinstance(prior, WorthEvents))
    else:
        content = _as_ours(saved)
    text = json.dumps(content, indent=2, allow_nan=False) + "\n"
    checks.require(len(text) <= MAX_BYTES, "the prior's file would be past the limit of 1 MB; shorten its notes")
    write_bytes(path, text.encode())


def read_prior(path: str | os.PathLike[str], measure: MeasureName | None = None) -> Distribution:
    """Which prior does this file hold? It reads files from `save_prior` and from RBesT's `write_mix_json`.

    Args:
        path: The .json file.
        measure: What the prior is wanted for. RBesT's normal mixtures do not record it: they are taken to describe the
            log of a ratio or a rate, and the log odds of a proportion.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save_prior(LogNormal(0, 0.35), f"{folder}/for_r.json", format="rbest")
    ...     read_prior(f"{folder}/for_r.json", "HR").median()
    1.0
    """
    return read_saved(path, measure).prior


def read_saved(path: str | os.PathLike[str], measure: MeasureName | None = None) -> SavedPrior:
    """Which prior does this file hold, and with what measure, SD, source and justification?

    Args:
        path: The .json file, from `save_prior` or from RBesT's `write_mix_json`.
        measure: What the prior is wanted for, as in `read_prior`.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save_prior(Beta(20, 80), f"{folder}/prior.json", source="A registry")
    ...     read_saved(f"{folder}/prior.json").source
    'A registry'
    """
    wanted = None if measure is None else find_measure(measure)
    name = Path(path).name
    try:
        with open(path, "rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {os.fspath(path)}: {error.strerror or error}") from None
    try:
        checks.require(len(raw) <= MAX_BYTES, "it is past the limit of 1 MB for a prior")
        content = json.loads(raw)
        return SavedPrior(*rbest.from_json(content, wanted)) if "meta" in content else _from_ours(content)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise InputError(f"{name} is not a prior saved by bayeside or by RBesT's write_mix_json") from None


def _as_ours(saved: SavedPrior) -> dict[str, Any]:
    prior = saved.prior
    notes = {field.name: getattr(saved, field.name) for field in fields(saved)[1:]}
    content = {"format": FORMAT, "prior": repr(prior)} | {key: x for key, x in notes.items() if x is not None}
    if isinstance(prior, Mixture) and any(-math.inf < w < -700 for w in prior.log_weights):
        # Later data can revive a weight that is too small for a float.
        content["log_weights"] = [w if w > -math.inf else None for w in prior.log_weights]
    try:
        _from_ours(content)
    except InputError:
        raise InputError(
            f"{prior!r:.80} has no formula that gives it back exactly, so it cannot be saved; "
            "approximate it first, as bs.fit_mixture does"
        ) from None
    return content


def _from_ours(content: dict[str, Any]) -> SavedPrior:
    rest = dict(content)
    if (version := rest.pop("format")) != FORMAT:
        raise InputError(f"its format is {version!r:.20}, and this bayeside reads format {FORMAT}; upgrade bayeside")
    prior = parse_prior(rest.pop("prior"), {"pool": pool})
    if (logs := rest.pop("log_weights", None)) is not None:
        logs = tuple(-math.inf if w is None else float(w) for w in logs)
        if not isinstance(prior, Mixture) or not all(
            math.isclose(math.exp(min(log, 1)), w, abs_tol=1e-12) for log, w in zip(logs, prior.weights, strict=True)
        ):
            raise InputError("log_weights are not the logs of the mixture's weights; remove them")
        checks.store(prior, log_weights=logs)
    known = [field.name for field in fields(SavedPrior)[1:]]
    for key in sorted(rest.keys() - known):
        raise InputError(f"{key!r:.60} is not known; {suggestion(key[:60], known)}")
    return SavedPrior(prior, **rest)
