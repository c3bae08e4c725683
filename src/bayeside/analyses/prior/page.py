"""The web page of `prior`."""

from bayeside.requests.page import PRIOR, Page

PAGE = Page(
    path="prior",
    tab="Prior",
    title="What do you believe before the trial?",
    lead="Give a best guess and a plausible range, then check that the curve says what you meant.",
    main={"measure": "Quantity", "guess": "Best guess", "low": "Lowest plausible", "high": "Highest plausible"}
    | {"chips": "Or chips in bins", "quantile": "Or quantiles"},
    terms={
        **PRIOR,
        "Effective sample size": "is the number of patients whose data would say as much as the prior does.",
    },
    choices={
        "measure": {"proportion": "A proportion", "rate": "A rate", "mean": "A mean"}
        | {"RR": "A risk ratio", "OR": "An odds ratio", "HR": "A hazard ratio"}
        | {"RD": "A risk difference", "MD": "A mean difference"}
    },
    clears=dict.fromkeys(("measure", "quantile", "prior", "expert", "earlier"), "guess low high") | {"chips": "guess"},
    off=("source", "justification"),
)
