"""The web page of `regress`."""

from bayeside.requests.page import EFFECT, INTERVAL, Page

PAGE = Page(
    path="regression",
    tab="Regression",
    title="What is the effect, adjusted for the patients?",
    lead="Choose a table with a row for each patient. The example is a simulated trial.",
    main={"file": "Table of patients", "formula": "Outcome ~ what it depends on", "model": "Kind of outcome"}
    | {"compare": "Comparison", "better": EFFECT["better"], "threshold": EFFECT["threshold"]}
    | {"event": "The event, if not plain"},
    terms=INTERVAL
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
)
