"""The API reference is made from docstrings, so each public callable must explain its parameters and show its use."""

import inspect
import re

import public_api
import pytest

import bayeside as bs


def entries(docstring, section):
    """The names that a Google-style section explains."""
    found = re.search(rf"(?m)^{section}:\n((?:    .*\n?)+)", docstring)
    return set(re.findall(r"(?m)^    \**(\w+): \S", found[1])) if found else set()


def faults(item, needs_example):
    docstring = inspect.cleandoc(item.__doc__ or "")
    if not docstring:
        return ["has no docstring"]
    found = []
    if needs_example and ">>> " not in docstring:
        found.append("has no example")
    explained = entries(docstring, "Args")
    if inspect.isclass(item) and not explained and entries(docstring, "Attributes"):
        return found  # a result, which users read but do not construct
    parameters = set(inspect.signature(item).parameters) - {"self", "cls"}
    found += [f"does not explain {name}" for name in sorted(parameters - explained)]
    found += [f"explains {name}, which it does not take" for name in sorted(explained - parameters)]
    return found


@pytest.mark.parametrize("package", public_api.PACKAGES)
def test_public_callables_explain_their_parameters_and_have_an_example(package):
    exported = public_api.exported(package)
    found = [f"{item.__name__} {fault}" for item in exported for fault in faults(item, needs_example=True)]
    for cls in filter(inspect.isclass, [*exported, *public_api.results(package)]):
        for method in filter(inspect.isfunction, public_api.members(cls).values()):
            found += [f"{method.__qualname__} {fault}" for fault in faults(method, needs_example=False)]
    assert exported
    assert not found, "\n".join(sorted(set(found)))


def test_the_reference_has_every_public_function_and_class():
    shown = [item for package in public_api.PACKAGES for item in public_api.exported(package)]
    shown += [bs.AccuracyError, bs.InputError, bs.OpenChoice]  # these have a page of their own
    public = [getattr(bs, name) for name in dir(bs)]
    assert [item for item in public if (inspect.isclass(item) or inspect.isfunction(item)) and item not in shown] == []


def test_a_docstring_that_has_drifted_from_its_signature_is_caught():
    def risk(events, patients):
        """What share had the event?

        Args:
            events: The number with the event.
            n: The number at risk.
        """

    assert faults(risk, needs_example=True) == [
        "has no example",
        "does not explain patients",
        "explains n, which it does not take",
    ]
