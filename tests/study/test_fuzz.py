"""Damaged input to the parsers gives a result or an InputError, and nothing else."""

import random
from pathlib import Path

import pytest

import bayeside as bs
from bayeside.analyses.design.trial import read_looks, read_rules
from bayeside.regression.formula import parse_formula
from bayeside.requests import typed
from bayeside.requests.workspace import Workspace
from bayeside.study.file import Study

ROOT = Path(__file__).parents[2]
PIECES = [*"0123456789.,;:-+*/%()[]{}<>=~|'\"`\\ \n_e", "", "1e999", "nan", "inf", "True", "None", "**", "\0", "²", "−"]
PARSERS = {
    "prior": (
        Workspace(folder=None).prior,
        "Mixture([(0.8, Beta(20, 80)), (0.2, Normal(0, 1).expit())])",
        "1 - LogNormal(log(0.5), 2 ** 0.5).truncate(upper=3)",
        "robust(sceptical(0.7, 'RR', chance=0.1), 0.2)",
        "discount(Proportion(30, 120), 0.5)",
        "cochrane(Estimate(0.8, 'HR', ci=(0.6, 1.07)))",
    ),
    "formula": (parse_formula, "y ~ arm * sex + spline(age, 4) + log(`blood count`) + (1 | site)"),
    "study file": (Study.parse, *(path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("examples/*.toml")))),
    "number": (typed.number, "0,67%", "1,234.5", "1 in 250", "-3e-2"),
    "arm": (lambda text: (typed.mean if "(" in text else typed.rate)(text), "0.13 (0.03) n = 14", "12/340.5"),
    "looks": (lambda text: read_looks([text]), "50:25, 100:50", "300 to 2000 by 100"),
    "rules": (lambda text: read_rules([text]), "P(RD > 0) > 0.99, off, 0.975 and predictive < 5%"),
}


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input(name):
    parse, *seeds = PARSERS[name]
    rng, refused = random.Random(0), []
    for _ in range(600):
        text = list(rng.choice(seeds))
        for _ in range(rng.randint(0, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 1, 1, 5])] = [rng.choice(PIECES)]
        try:
            parse("".join(text))
            refused.append(False)
        except bs.InputError:
            refused.append(True)
    assert set(refused) == {False, True}
