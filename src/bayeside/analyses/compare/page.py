"""The web page of `compare`."""

from bayeside.requests.page import EFFECT, POSTERIOR, SCEPTIC, Page

PAGE = Page(
    path="counts",
    tab="Two groups",
    title="How do two groups differ?",
    lead="Type each group's events and patients. The example is deaths with two stents (Armero et al. 2022).",
    main={"treated": "Treated group", "control": "Control group", "measure": "Measure", **EFFECT},
    terms=POSTERIOR | SCEPTIC,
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
)
