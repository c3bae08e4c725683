"""The web page of `proportion`."""

from bayeside.requests.page import POSTERIOR, Page

PAGE = Page(
    path="proportion",
    tab="One group",
    title="How high is the risk in one group?",
    lead="Type the events and the patients. The example is heart defects after ICSI (Gurrin et al. 2000).",
    main={"counts": "Events and patients", "reference": "Risk to compare with", "multiple": "Multiples of that risk"}
    | {"threshold": "Other risks that matter", "prior": "Your prior"},
    terms=POSTERIOR,
    clears={"counts": "reference multiple"},
    off=("file", "outcome", "arm", "where", "column", "meant", "sheet", "decimal", "event", "group"),
)
