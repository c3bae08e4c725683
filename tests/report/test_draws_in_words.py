import numpy as np
import pytest

import bayeside as bs
from bayeside.report.draws import drawn_chance


@pytest.mark.parametrize(
    ("p", "draws", "text"),
    [(0, 4000, "<0.1%"), (1, 100, ">95%"), (0.5123, 4000, "51%"), (0.5123, 10**6, "51.2%"), (0.5123, 100, "about 50%")],
)
def test_precision_follows_the_draws(p, draws, text):
    assert drawn_chance(p, draws) == text


def test_a_bound_is_true_and_certainty_is_never_claimed():
    for draws in (20, 400, 4000, 10**6):
        for p in np.geomspace(1e-7, 0.5, 200):
            text = drawn_chance(p, draws)
            shown = float(text.strip("<about %")) / 100
            assert shown > (p if text[0] == "<" else 0)


def test_sentence_table_and_figure_agree():
    draws = bs.Draws(np.random.default_rng(0).normal(size=1000), np.ones(1000))
    shown = draws.summary(thresholds=[-9])
    assert shown.answer.endswith("above -9 is >99.5%.")
    assert shown.tables[1].rows[0][1:3] == ["<0.5%", ">99.5%"]
    assert draws.plot(thresholds=[-9]).legends[0].get_texts()[0].get_text().endswith(">99.5%")


def test_moments_that_rest_on_a_few_draws_are_withheld():
    heavy = bs.Draws(bs.LogNormal(0, 4).sample(4000))
    assert heavy.summary().tables[0].rows[0][3:] == ["not computed"] * 2
