import numpy as np
import pytest

from airstead.numerics.kriging import (
    fitted_variogram,
    kilometres,
    krige,
    semivariances,
    squared_errors,
)
from airstead.numerics.placement import Placement

RANDOM = np.random.default_rng(0)
PLACES = RANDOM.uniform([40, 0], [41, 1], (30, 2))
DISTANCES = kilometres(PLACES, PLACES)
TRUTH = 2 * (DISTANCES + 0.25) ** (1 / 3) * (1 - np.eye(30))  # semivariances
READINGS = RANDOM.multivariate_normal(np.zeros(30), 12 - TRUTH, 20_000)
KNOWN, WANTED = np.arange(20), np.arange(20, 30)


def test_madrid_lies_505_km_from_barcelona():
    apart = kilometres(np.array([[40.4168, -3.7038]]), np.array([[41.3874, 2.1686]]))
    assert apart[0, 0] == pytest.approx(505, abs=1)


def test_the_variogram_is_recovered_from_readings_with_holes():
    holed = np.where(RANDOM.random(READINGS.shape) < 0.3, np.nan, READINGS)
    fitted = fitted_variogram(semivariances(holed[:, KNOWN]), DISTANCES)
    assert fitted == pytest.approx(TRUTH, rel=0.02)


def test_the_errors_of_kriging_are_those_that_it_expects():
    weights, covariance = krige(TRUTH, KNOWN, WANTED)
    errors = READINGS[:, KNOWN] @ weights - READINGS[:, WANTED]
    assert covariance == pytest.approx(np.cov(errors.T), abs=0.15)
    from_pairs = squared_errors(semivariances(READINGS), weights, KNOWN, WANTED)
    assert from_pairs == pytest.approx((errors**2).mean(axis=0))


def test_each_addition_is_the_best_of_kriging_afresh_with_every_candidate():
    placement = Placement(TRUTH[:20, :20], np.ones(20), DISTANCES)
    modelled = fitted_variogram(placement.measured, DISTANCES)
    order, known = placement.least_error_first(3), list(KNOWN)
    for chosen, variances in zip(order, placement.variances(order)[1:], strict=True):
        left = np.setdiff1d(WANTED, known)
        totals = {
            place: krige(
                modelled, np.array([*known, place]), left[left != place]
            ).covariance.trace()
            for place in left
        }
        known.append(20 + chosen)
        assert known[-1] == min(totals, key=totals.get)
        assert variances.sum() == pytest.approx(min(totals.values()))


def test_a_place_next_to_a_station_is_chosen_last_however_noisy_the_stations_are():
    places = np.vstack([PLACES, PLACES[0] + 0.005])
    placement = Placement(TRUTH[:20, :20] + 20, np.ones(20), kilometres(places, places))
    assert placement.least_error_first(11)[-1] == 10
