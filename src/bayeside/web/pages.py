"""The pages: which request each fills in, which fields it puts first, and the terms that it explains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Page:
    path: str
    kind: str
    tab: str
    title: str
    lead: str
    main: Mapping[str, str]
    """The fields in view, with their labels. The request's others are under "More options"."""
    terms: Mapping[str, str]
    clears: Mapping[str, str] = field(default_factory=dict)
    """For a field, the others whose example values no longer apply once it changes."""
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    off: Sequence[str] = ()
    file: str | None = None
    """The field that takes an upload."""
    quick: bool = True


OFF_THE_PAGE = ("save", "rbest", "out", "workers", "scheduler")
CHOICES = {"better": {"": "Not stated", "lower": "Lower is better", "higher": "Higher is better"}}
LABELS = {"sd": "SD", "known_sd": "Known SD", "level": "Level of the interval", "per": "People in the tree"}
LABELS |= {"noninferiority": "Margin of non-inferiority", "where": "Only the rows where", "column": "Columns' roles"}
LABELS |= {"meant": "Not a slip", "analysis": "Analysis of a Cochrane review"}

_EFFECT = {
    "better": "Direction of benefit",
    "threshold": "Effects that matter",
    "community": "Effect hoped for",
    "prior": "Your prior",
}
_PRIOR = {"Prior": "is what was believed before the study; the reference prior lets the data speak alone."}
_INTERVAL = {"Credible interval": "is a range that holds the true value with the stated probability."}
_POSTERIOR = {**_PRIOR, "Posterior": "is what to believe after it.", **_INTERVAL}
_SCEPTIC = {"Sceptical prior": "expects no effect, and an enthusiastic one expects the effect hoped for."}

PAGES = (
    Page(
        "",
        "reported",
        "Published result",
        "How probable is an effect that matters?",
        "Paste a result, a sentence or a whole abstract in place of the example.",
        {"result": "The published result", **_EFFECT},
        _POSTERIOR | _SCEPTIC,
        clears={"result": "better threshold community pick", "measure": "threshold community noninferiority"},
    ),
    Page(
        "counts",
        "compare",
        "Two groups",
        "How do two groups differ?",
        "Type each group's events and patients. The example is deaths with two stents (Armero et al. 2022).",
        {"treated": "Treated group", "control": "Control group", "measure": "Measure", **_EFFECT},
        _POSTERIOR | _SCEPTIC,
        clears=dict.fromkeys(("treated", "control"), "better threshold") | {"measure": "threshold noninferiority"},
        choices={
            "measure": {
                "": "Risk ratio, or mean difference",
                "OR": "Odds ratio",
                "RD": "Risk difference",
                "IRR": "Rate ratio",
                "IRD": "Rate difference",
                "SMD": "Standardised mean difference",
            }
        },
        off=("file", "outcome", "arm", "where", "column", "meant", "sheet", "decimal", "event", "exposure"),
    ),
    Page(
        "proportion",
        "proportion",
        "One group",
        "How high is the risk in one group?",
        "Type the events and the patients. The example is heart defects after ICSI (Gurrin et al. 2000).",
        {"counts": "Events and patients", "reference": "Risk to compare with", "multiple": "Multiples of that risk"}
        | {"threshold": "Other risks that matter", "prior": "Your prior"},
        _POSTERIOR,
        clears={"counts": "reference multiple"},
        off=("file", "outcome", "arm", "where", "column", "meant", "sheet", "decimal", "event", "group"),
    ),
    Page(
        "diagnosis",
        "diagnose",
        "Diagnosis",
        "How probable is the disease after the test?",
        "Give the probability before testing, the test's accuracy and its results.",
        {"prevalence": "Prevalence", "sensitivity": "Sensitivity", "specificity": "Specificity", "results": "Results"},
        {
            "Likelihood ratio": "is the factor by which one result multiplies the odds of disease.",
            "Natural frequencies": "are the same sum in whole people.",
        },
    ),
    Page(
        "prior",
        "prior",
        "Prior",
        "What do you believe before the trial?",
        "Give a best guess and a plausible range, then check that the curve says what you meant.",
        {"measure": "Quantity", "guess": "Best guess", "low": "Lowest plausible", "high": "Highest plausible"}
        | {"chips": "Or chips in bins", "quantile": "Or quantiles"},
        {
            **_PRIOR,
            "Effective sample size": "is the number of patients whose data would say as much as the prior does.",
        },
        choices={
            "measure": {"proportion": "A proportion", "rate": "A rate", "mean": "A mean"}
            | {"RR": "A risk ratio", "OR": "An odds ratio", "HR": "A hazard ratio"}
            | {"RD": "A risk difference", "MD": "A mean difference"}
        },
        clears=dict.fromkeys(("measure", "quantile", "prior", "expert", "earlier"), "guess low high")
        | {"chips": "guess"},
        off=("source", "justification"),
    ),
    Page(
        "meta",
        "meta",
        "Meta-analysis",
        "What do the studies say together?",
        "Choose a table with a row for each study. The example is 13 trials of BCG vaccine (Colditz et al. 1994).",
        {"file": "Table of studies", "measure": "Measure", "better": _EFFECT["better"]}
        | {"threshold": _EFFECT["threshold"], "heterogeneity": "Prior for the heterogeneity"},
        _INTERVAL
        | {
            "Heterogeneity": "is how much the true effect differs from study to study.",
            "A shrunken effect": "is a study's own result, moderated by what the others found.",
            "A new study": "has a wider interval than the mean, since it will differ from it as these do.",
        },
        clears={"file": "measure better threshold", "measure": "threshold"},
        file="file",
        quick=False,
    ),
    Page(
        "regression",
        "regress",
        "Regression",
        "What is the effect, adjusted for the patients?",
        "Choose a table with a row for each patient. The example is a simulated trial.",
        {"file": "Table of patients", "formula": "Outcome ~ what it depends on", "model": "Kind of outcome"}
        | {"compare": "Comparison", "better": _EFFECT["better"], "threshold": _EFFECT["threshold"]}
        | {"event": "The event, if not plain"},
        _INTERVAL
        | {
            "A standardised effect": "compares these same patients as if all had one treatment, then the other.",
            "Monte Carlo error": "is how far a figure could move with other random numbers.",
        },
        clears={"file": "formula compare better", "formula": "better"},
        choices={
            "model": {"logistic": "Yes or no (logistic)", "linear": "A measurement (linear)"}
            | {"poisson": "A count (Poisson)", "negative_binomial": "A count that varies more (negative binomial)"}
            | {"ordinal": "Ordered levels (proportional odds)", "survival": "Time to an event (proportional hazards)"}
        },
        off=("predict",),
        file="file",
        quick=False,
    ),
    Page(
        "design",
        "design",
        "Trial design",
        "How will this trial behave?",
        "Give the sizes at each look, the rules for stopping, and the truth to plan for.",
        {
            "outcome": "Kind of outcome",
            "looks": "Looks",
            "success": "Success when",
            "futility": "Stop for futility when",
        }
        | {"true_control": "True value in control", "effect": "True effects", "control_prior": "Prior for control"}
        | {"power": "Power wanted"},
        {
            "Type I error": "is the chance of declaring success when there is no effect.",
            "Power": "is that chance when the effect is as planned.",
            "Predictive probability": "is the chance, seen from an interim look, that the trial will end in success.",
        },
        choices={
            "outcome": {"binary": "Yes or no", "count": "A count", "normal": "A measurement"}
            | {"survival": "Time to an event"}
        },
        quick=False,
    ),
)
