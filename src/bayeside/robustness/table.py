"""One result under many priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import overload

import numpy as np

from bayeside import checks
from bayeside.checks import Numbers, Several
from bayeside.display import Displayable
from bayeside.distributions import Distribution, Flat
from bayeside.distributions.base import need_distribution
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Estimate, Evidence, Proportion, Rate
from bayeside.evidence.measures import RELATIVE_RISKS, risk_change
from bayeside.inference import Posterior, posterior
from bayeside.inference.cautions import CONFLICTING, under_priors
from bayeside.inference.conflict import in_conflict
from bayeside.inference.posterior import in_measure
from bayeside.numerics.arrays import Array, Values
from bayeside.priors import NamedPrior, cochrane, community
from bayeside.priors.explained import Explained
from bayeside.priors.standard import analysed, neutral
from bayeside.robustness.claims import for_many_priors, one_result
from bayeside.terms import MeasureName

MAX_PRIORS = 200
MAX_THRESHOLDS = 200

Priors = Mapping[str, Distribution | None] | Sequence[Distribution | None] | float | None


@dataclass(frozen=True)
class Analysis:
    """One row of the table. `prior` is None for the reference, and `scale` names a normal approximation's."""

    prior: Distribution | None
    posterior: Posterior
    scale: str | None = None
    headline: bool = False
    """Whether it is the analysis that the table accompanies, which gives its own cautions."""

    @property
    def cautions(self) -> tuple[str, ...]:
        if self.headline:
            return ()
        if isinstance(self.prior, NamedPrior) and self.prior.name == "Cochrane":
            # Its components are not rival accounts: a shift between them is how it works.
            return (CONFLICTING,) if in_conflict(self.posterior.prior, self.posterior.evidence) else ()
        return self.posterior.cautions


@dataclass(frozen=True)
class Sensitivity(Displayable):
    """The posterior under each prior, by name. Probabilities have an entry for each of `thresholds`."""

    evidence: Evidence
    analyses: Mapping[str, Analysis]
    thresholds: tuple[float, ...]
    baseline: float | None
    """The risk without treatment, for absolute effects."""
    left_out: tuple[str, ...] = ()
    baseline_given: bool = True
    """If not, `baseline` is the control arm's."""

    @property
    def posteriors(self) -> dict[str, Posterior]:
        return {name: analysis.posterior for name, analysis in self.analyses.items()}

    @cached_property
    def prob_below(self) -> dict[str, list[float]]:
        return {name: post.prob_below(self.thresholds).tolist() for name, post in self._asked()}

    @cached_property
    def prob_above(self) -> dict[str, list[float]]:
        return {name: post.prob_above(self.thresholds).tolist() for name, post in self._asked()}

    @cached_property
    def own_differences(self) -> dict[str, Posterior]:
        """For a ratio of two proportions, unless a baseline was given: the risk difference under each prior."""
        if (
            self.baseline_given
            or not isinstance(self.evidence, Comparison)
            or self.evidence.measure not in ("RR", "OR")
        ):
            return {}
        return {name: in_measure(post, "RD") for name, post in self.posteriors.items()}

    def _asked(self) -> list[tuple[str, Posterior]]:
        return list(self.posteriors.items()) if self.thresholds else []

    @overload
    def absolute(self, effect: float) -> float: ...
    @overload
    def absolute(self, effect: Several) -> Array: ...
    def absolute(self, effect: Numbers) -> Values:
        """The change in risk that this relative effect makes at the baseline risk."""
        if (risk := self.baseline) is None:
            raise InputError("an absolute effect needs the baseline risk")
        return risk_change(self.evidence.measure, np.asarray(checks.number("effect", effect)), risk)

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """The evidence's own, and then each caution of the priors once, with all the priors that it is about."""
        shared = [*self.evidence.cautions, *self.left_out]
        names_by_caution: dict[str, list[str]] = {}
        for name, analysis in self.analyses.items():
            for caution in analysis.cautions:
                if caution not in shared:
                    names_by_caution.setdefault(caution, []).append(name)
        return (*shared, *(under_priors(names, caution) for caution, names in names_by_caution.items()))


def sensitivity(
    evidence: Evidence,
    priors: Priors = None,
    thresholds: Sequence[float] | float = (),
    *,
    baseline: float | None = None,
    scales: Sequence[str] | None = None,
) -> Sensitivity:
    """Does the conclusion survive other priors? They come by name or in a list, where None is the reference prior.

    A number in their place is a design effect, and gives its community. No effect is always among the thresholds.
    `baseline` is the risk without treatment: by default the control arm's, if there is one. Each of `scales` repeats
    a proportion's or a rate's analysis by its normal approximation; by default, only flat priors are repeated.

    >>> table = sensitivity(Estimate(0.76, "HR", ci=(0.55, 1.04)), priors.community(0.7, "HR"), [0.9])
    >>> [round(p, 2) for p in table.prob_below["sceptical"]]
    [0.91, 0.71]
    """
    measure = MEASURES[one_result(evidence).measure]
    cuts = [measure.null] * (measure.null is not None) + np.ravel(checks.finite("thresholds", thresholds)).tolist()
    checks.require(len(cuts) <= MAX_THRESHOLDS + 1, f"there can be at most {MAX_THRESHOLDS} thresholds")
    for cut in cuts:
        analysed("threshold", cut, measure)
    analyses, left_out, usual, evidence = {}, [], _scales(evidence), for_many_priors(evidence)
    for name, prior in _by_name(priors, evidence).items():
        if isinstance(prior, Explained) and prior.measure not in (None, measure.name):
            _need_alike(name, str(prior.measure), measure.name)
        if isinstance(prior, NamedPrior) and not prior.proper:
            prior = None  # so that this row is the answer given without a prior, which a zero count does not break
        if prior is None and isinstance(evidence, Comparison) and evidence.silent:
            left_out.append(f"These counts say nothing about the {measure.label}: each prior comes back unchanged.")
            continue
        analyses[name] = Analysis(prior, posterior(evidence, prior))
        flat = prior is None or isinstance(prior, Flat)
        for scale in (usual if flat else ()) if scales is None else scales:
            rough = evidence.estimate(scale)
            label = f"{'flat' if flat else name}, normal on the {rough.scale} scale"
            analyses[label] = Analysis(prior, posterior(rough, prior), rough.scale)
    if not analyses:
        raise InputError(left_out[0] if left_out else "there must be at least one prior")
    risk = _baseline(baseline, evidence)
    return Sensitivity(evidence, analyses, tuple(dict.fromkeys(cuts)), risk, tuple(left_out), baseline is not None)


def usual_priors(evidence: Evidence) -> dict[str, Distribution | None]:
    """The priors to try when no design effect is known. None of them favours a direction."""
    measure = MEASURES[evidence.measure]
    if measure.null is None:
        return {"reference": None, **({"uniform": Flat()} if isinstance(evidence, Proportion | Rate) else {})}
    found: dict[str, Distribution | None] = {"reference": None}
    if measure.name in RELATIVE_RISKS:
        found |= {prior.name: prior for prior in neutral(measure.name)[1:]}
    return found | {"Cochrane": cochrane(evidence)}


def _by_name(priors: Priors, evidence: Evidence) -> dict[str, Distribution | None]:
    if priors is None:
        return usual_priors(evidence)
    if isinstance(priors, Real | float):
        return dict(community(float(priors), evidence.measure))
    if not isinstance(priors, Mapping):
        listed = priors if isinstance(priors, list | tuple) else [need_distribution("priors", priors)]
        names = [p.name if isinstance(p, NamedPrior) else "reference" if p is None else repr(p) for p in listed]
        names = [f"{name} ({i + 1})" if names.count(name) > 1 else name for i, name in enumerate(names)]
        priors = dict(zip(names, listed, strict=True))
    checks.require(len(priors) <= MAX_PRIORS, f"there can be at most {MAX_PRIORS} priors")
    return {str(name): prior for name, prior in priors.items()}


def _need_alike(name: str, stated: str, measure: MeasureName) -> None:
    """A prior for one ratio is often lent to another, as Zampieri's are; any other loan is a mistake."""
    if not (MEASURES[stated].is_ratio and MEASURES[measure].is_ratio):
        raise InputError(
            f"the prior {name!r:.60} is for the {MEASURES[stated].label}, but the result is "
            f"for the {MEASURES[measure].label}; build it with measure={measure!r}"
        )


def _scales(evidence: Evidence) -> list[str]:
    """The other scales on which one group's result could as well have been analysed."""
    both = {"proportion": ["identity", "logit"], "rate": ["identity", "log"]}.get(evidence.measure, [])
    if not isinstance(evidence, Estimate):
        return both
    inside = MEASURES[evidence.measure].low < evidence.ci[0] and evidence.ci[1] < MEASURES[evidence.measure].high
    return [scale for scale in both if scale != evidence.scale and inside]


def _baseline(given: float | None, evidence: Evidence) -> float | None:
    if given is not None:
        if evidence.measure not in RELATIVE_RISKS:
            raise InputError(f"a baseline risk turns a ratio into a difference; leave it out for {evidence.measure}")
        return float(checks.probability("baseline", given))
    if isinstance(evidence, Comparison) and evidence.measure in ("RR", "OR"):
        risk = evidence.control.events / evidence.control.n
        return risk if 0 < risk < 1 else None
    if (
        isinstance(evidence, Estimate)
        and evidence.measure in RELATIVE_RISKS
        and evidence.source
        and evidence.source.counts
    ):
        control = evidence.source.counts[1]
        return control.events / control.n if 0 < control.events < control.n else None
    return None
