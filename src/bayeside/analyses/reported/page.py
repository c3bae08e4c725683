"""The web page of `reported`."""

from bayeside.requests.page import EFFECT, POSTERIOR, SCEPTIC, Page

PAGE = Page(
    path="",
    tab="Published result",
    title="How probable is an effect that matters?",
    lead="Paste a result, a sentence or a whole abstract in place of the example.",
    main={"result": "The published result", **EFFECT},
    terms=POSTERIOR | SCEPTIC,
    clears={"result": "better threshold community pick", "measure": "threshold community noninferiority"},
)
