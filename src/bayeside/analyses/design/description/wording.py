"""A trial's design in sentences, shared by every document about it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bayeside.design.exact.rules import Criterion, Rule
from bayeside.design.exact.scenarios import informative
from bayeside.design.exact.specification import SPECIMENS, Design
from bayeside.design.inputs import OUTCOMES
from bayeside.distributions import Distribution
from bayeside.evidence import Measure
from bayeside.inference.defaults import reference_prior
from bayeside.report import words
from bayeside.report.document import Document, Note, Role, UsedPrior
from bayeside.report.inference import prior_name
from bayeside.report.words import Units

_KINDS = {
    "binary": "a binary outcome",
    "count": "counts of events",
    "normal": "a normal outcome",
    "survival": "a time-to-event outcome",
}


def unit(trial: Design) -> str:
    """What sizes count."""
    return "units of person-time" if trial.outcome == "count" else OUTCOMES[trial.outcome].unit


def size(look: Sequence[float]) -> str:
    return " + ".join(f"{n:,.10g}" for n in look)


def amount(n: float) -> str:
    """An expected size."""
    return f"{n:z,.0f}" if abs(n) >= 100 else f"{n:z,.1f}"


def value(measure: Measure, x: Any) -> str:
    """A truth: a number or a design prior."""
    return words.formula(x) if isinstance(x, Distribution) else Units(measure).exact(float(x), 4 + 4 * (abs(x) > 1000))


def claim(rule: Criterion) -> str:
    return f"P({rule.claim})" if isinstance(rule, Rule) else "Predictive probability of success"


def thresholds(rule: Criterion) -> str:
    levels = rule.probability if isinstance(rule, Rule) else rule.below
    sign = "over" if isinstance(rule, Rule) else "under"
    if not isinstance(levels, Sequence):
        return f"{sign} {levels:.10g}"
    looks: dict[float, list[str]] = {}
    for number, level in enumerate(levels, 1):
        if level is not None:
            looks.setdefault(level, []).append(str(number))
    parts = [f"{sign} {p:.10g} at {'looks' if len(at) > 1 else 'look'} {words.listed(at)}" for p, at in looks.items()]
    return ", or ".join(parts) or "never consulted"


def conditions(rules: Sequence[Criterion]) -> str:
    names = (claim(rule) if isinstance(rule, Rule) else "the predictive probability of final success" for rule in rules)
    return " and ".join(f"{name} is {thresholds(rule)}" for name, rule in zip(names, rules, strict=True))


def design_notes(trial: Design) -> list[Note]:
    """What the trial is, its rules and its priors."""
    arms = "two-arm" if trial.two_arms or trial.outcome == "survival" else "single-arm"
    shown = [size(look) for look in trial.looks]
    when = words.listed(shown) if len(shown) <= 10 else f"{len(shown)} looks, from {shown[0]} to {shown[-1]}"
    detail = " (treated + control)" if trial.two_arms else ""
    if trial.sd:
        detail += f", with the SD taken as {' and '.join(f'{sd:g}' for sd in dict.fromkeys(trial.sd))}"
    if trial.outcome == "survival":
        detail += f", with {trial.allocation:g}:1 allocation"
    rules = f"Success is declared when {conditions(trial.success)}."
    if trial.futility:
        rules += f" The trial stops for futility when {conditions(trial.futility)}; this rule is "
        rules += "binding." if trial.binding else "not binding, so error rates assume that it is ignored."
    named = {used.subject: prior_name(used.distribution) for used in priors_used(trial)}
    priors = "; ".join(f"the prior for {subject} is {name}" for subject, name in named.items())
    return [
        Note(
            Role.READ_AS,
            f"A {arms} trial with {_KINDS[trial.outcome]}, analysed at {when} {unit(trial)}{detail}. {rules}",
        ),
        Note(Role.PRIOR, words.capital(priors) + "."),
    ]


def priors_used(trial: Design) -> list[UsedPrior]:
    if trial.effect_prior is not None:
        return [
            UsedPrior(f"the {trial.measure.label}", trial.effect_prior, not informative(trial)[0], trial.measure.name)
        ]
    label, usual = trial.arm_measure.label, reference_prior(SPECIMENS[trial.outcome])
    subjects = [f"the {arm} arm's {label}" for arm in ("treated", "control")] if trial.two_arms else [f"the {label}"]
    return [
        UsedPrior(subject, prior, prior == usual, trial.arm_measure.name)
        for subject, prior in zip(subjects, trial.priors or (), strict=True)
    ]


def patient_sd(sd: Sequence[float] | None) -> float | None:
    """The SD by which a report weighs priors for means: the arms' root mean square, if they differ."""
    if not sd:
        return None
    return sd[0] if len(set(sd)) == 1 else math.hypot(*sd) / math.sqrt(len(sd))


def with_patient_sd(document: Document, sd: Sequence[float] | None) -> Document:
    """A design's document, which has the patients' SD if the outcome is a measurement."""
    pooled = patient_sd(sd)
    return document if pooled is None else replace(document, patient_sd=pooled).adding(data={"patient_sd": pooled})


def prediction_prior(trial: Design) -> str:
    """A sentence on what a prediction needs beyond a prior on the effect of counts; otherwise nothing."""
    pooled = trial.effect_prior is not None and trial.model.sampling.discrete
    return f" Prediction gives the pooled {trial.arm_measure.label} Jeffreys' prior." if pooled else ""


def method_notes(trial: Design) -> list[Note]:
    if trial.model.sampling.discrete:
        how, accuracy = "enumerating the possible results at each look", "1e-7"
    else:
        how, accuracy = "recursive numerical integration over the looks", "1e-5"
    method = f"Operating characteristics were computed without simulation, by {how}."
    if not all(isinstance(rule, Rule) for rule in trial.futility):
        method += prediction_prior(trial)
    if trial.outcome == "survival":
        method += (
            " The estimated log hazard ratio is taken as normal, with variance (1 + r)² / (r × events) for r:1 "
            "allocation, which assumes proportional hazards and is less accurate far from a ratio of 1."
        )
    return [
        Note(Role.METHOD, method),
        Note(Role.ACCURACY, f"Probabilities of success and futility are within {accuracy}."),
    ]


def design_data(trial: Design) -> dict[str, Any]:
    return {
        "outcome": trial.outcome,
        "measure": trial.measure.name,
        "looks": trial.looks,
        "priors": [repr(used.distribution) for used in priors_used(trial)],
        "success": list(map(str, trial.success)),
        "futility": list(map(str, trial.futility)),
        "binding": trial.binding,
        "sd": trial.sd,
        "allocation": trial.allocation if trial.outcome == "survival" else None,
    }
