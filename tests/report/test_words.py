import math

import pytest

import bayeside as bs
from bayeside.evidence import MEASURES
from bayeside.report import words
from bayeside.report.document import Document, Note, Table


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (0, "<0.01%"),
        (7e-39, "<0.01%"),
        (0.0024, "0.24%"),
        (0.8371, "83.7%"),
        (0.99949, "99.95%"),
        (1 - 1e-9, ">99.99%"),
    ],
)
def test_chance(p, text):
    assert words.chance(p) == text


@pytest.mark.parametrize(
    ("measure", "width", "value", "text"),
    [
        ("HR", 0.5, 0.7612, "0.76"),
        ("HR", 0.004, 0.99812, "0.9981"),
        ("OR", 14692, 0.00134, "0.0013"),
        ("OR", 14692, 14692.8, "14,693"),
        ("proportion", 0.1, 0.99999912, "99.999912%"),
        ("proportion", 2e-7, 4.9e-11, "4.9e-09%"),
        ("RD", 0.04, -0.00001, "0.0 points"),
        ("MD", 4e-9, -6.051e-10, "-6.1e-10"),
        ("mean", 0.02, 1234.5678, "1,234.5678"),
        ("RR", 1, math.inf, "infinite"),
    ],
)
def test_values_show_what_the_interval_can_resolve(measure, width, value, text):
    assert words.Units(MEASURES[measure], width).value(value) == text


def test_users_text_stays_text():
    text = "<b>[red]x[/red]\x1b[2J"
    document = Document(
        text, text, tables=[Table(text, [text], [[text]])], notes=[Note.result(text, text)], cautions=[text]
    )
    assert document._repr_html_().count("&lt;b&gt;[red]") == repr(document).count("<b>[red]x[/red] [2J") == 7


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(bs.InputError, match="did you mean 'thresholds'"):
        bs.posterior(bs.Proportion(24, 614)).summary(threshold=[1])


def test_a_ratio_is_drawn_on_a_log_axis_where_areas_are_probabilities():
    axes = bs.posterior(bs.Estimate(0.5, "OR", se=0.8)).plot(thresholds=[0.8]).axes[0]
    x, y = axes.lines[-1].get_data()
    assert axes.get_xscale() == "log"
    assert (x[y.argmax()], y.max()) == pytest.approx((0.5, 1 / (0.8 * math.sqrt(2 * math.pi))), rel=0.02)


def test_one_percentage_point_is_singular():
    prose = words.Units(MEASURES["RD"]).prose("-1 points, 0.1 points, 11 points and -1 to 1 points")
    assert prose == "-1 percentage point, 0.1 percentage points, 11 percentage points and -1 to 1 percentage points"
