"""The web page of `diagnose`."""

from bayeside.requests.page import Page

PAGE = Page(
    path="diagnosis",
    tab="Diagnosis",
    title="How probable is the disease after the test?",
    lead="Give the probability before testing, the test's accuracy and its results.",
    main={"prevalence": "Prevalence", "sensitivity": "Sensitivity", "specificity": "Specificity", "results": "Results"},
    terms={
        "Likelihood ratio": "is the factor by which one result multiplies the odds of disease.",
        "Natural frequencies": "are the same sum in whole people.",
    },
)
