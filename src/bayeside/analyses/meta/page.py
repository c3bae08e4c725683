"""The web page of `meta`."""

from bayeside.requests.page import EFFECT, INTERVAL, Page

PAGE = Page(
    path="meta",
    tab="Meta-analysis",
    title="What do the studies say together?",
    lead="Choose a table with a row for each study. The example is 13 trials of BCG vaccine (Colditz et al. 1994).",
    main={"file": "Table of studies", "measure": "Measure", "better": EFFECT["better"]}
    | {"threshold": EFFECT["threshold"], "heterogeneity": "Prior for the heterogeneity"},
    terms=INTERVAL
    | {
        "Heterogeneity": "is how much the true effect differs from study to study.",
        "A shrunken effect": "is a study's own result, moderated by what the others found.",
        "A new study": "has a wider interval than the mean, since it will differ from it as these do.",
    },
    clears={"file": "measure better threshold", "measure": "threshold"},
    file="file",
    quick=False,
)
