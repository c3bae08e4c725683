import numpy as np
from scipy import special, stats

from bayeside.numerics.convolution import Irregularities, log_convolution
from bayeside.numerics.gauss import gauss_rules
from bayeside.numerics.quadrature import Landmarks, integrate

MEAN, SD = (a.ravel() for a in np.meshgrid([-40.0, -3, 0, 0.7, 25], [1e-9, 0.1, 1, 30, 1e6]))
PEAK = Landmarks.at(0 * MEAN, 1.0)


def test_a_blurred_normal_step_is_a_wider_one():
    got = log_convolution(lambda x, _: special.log_ndtr(x), MEAN, SD, PEAK)
    np.testing.assert_allclose(got, special.log_ndtr(MEAN / np.hypot(1, SD)), atol=3e-7)


def test_a_blurred_cauchy_is_the_voigt_profile_even_with_two_peaks():
    got = log_convolution(lambda x, _: stats.cauchy.logpdf(x), MEAN, SD, PEAK, Irregularities())
    np.testing.assert_allclose(got, np.log(special.voigt_profile(MEAN, SD, 1)), atol=3e-7)


def test_a_corner_is_not_missed():
    mean, sd = MEAN[5:20], SD[5:20]
    got = log_convolution(
        lambda x, _: -np.abs(x), mean, sd, Landmarks.at(0 * mean, 1.0), Irregularities(Landmarks.at(0, 1), True)
    )
    sides = [sd**2 / 2 - side * mean + special.log_ndtr(side * mean / sd - sd) for side in (-1, 1)]
    np.testing.assert_allclose(got, np.logaddexp(*sides), atol=3e-7)


def test_the_rule_for_a_normal_weight_is_hermites():
    panels = integrate(lambda t, _: -(t**2) / 2, Landmarks.at(0.0, 1.0), 1, -np.inf, np.inf, 1e-14)
    rules, (nodes, weights) = gauss_rules(panels, lambda t: t, 6), special.roots_hermitenorm(6)
    np.testing.assert_allclose(rules.nodes[0], nodes, atol=1e-8)
    np.testing.assert_allclose(np.exp(rules.log_weights[0]), weights, rtol=1e-7)
