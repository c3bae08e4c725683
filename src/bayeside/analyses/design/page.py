"""The web page of `design`."""

from bayeside.requests.page import Page

PAGE = Page(
    path="design",
    tab="Trial design",
    title="How will this trial behave?",
    lead="Give the sizes at each look, the rules for stopping, and the truth to plan for.",
    main={
        "outcome": "Kind of outcome",
        "looks": "Looks",
        "success": "Success when",
        "futility": "Stop for futility when",
    }
    | {"true_control": "True value in control", "effect": "True effects", "control_prior": "Prior for control"}
    | {"power": "Power wanted"},
    terms={
        "Type I error": "is the chance of declaring success when there is no effect.",
        "Power": "is that chance when the effect is as planned.",
        "Predictive probability": "is the chance, seen from an interim look, that the trial will end in success.",
    },
    choices={
        "outcome": {"binary": "Yes or no", "count": "A count", "normal": "A measurement"}
        | {"survival": "Time to an event"}
    },
    quick=False,
)
