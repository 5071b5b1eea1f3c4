import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airstead.numerics.elimination import DRIFT, Block, Incomplete, Sweep, cheapest_first

GROUPS = [np.array(group) for group in ([0, 1], [2], [3, 4, 5], [6])]


def mixed(seed, rows=400):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 8)) @ random.normal(size=(8, 8)) * random.uniform(1, 50, 8)
    values[rows // 2 :] += random.normal(size=8)
    return np.split(values, 2)


def by_regression(earlier, later, dropped):
    scale = np.concatenate([earlier, later]).std(axis=0)
    old, new = ((rows - earlier.mean(axis=0)) / scale for rows in (earlier, later))
    kept = np.setdiff1d(np.arange(old.shape[1]), dropped)
    gram = old[:, kept].T @ old[:, kept] + DRIFT * len(old) * np.eye(len(kept))
    slopes = np.linalg.solve(gram, old[:, kept].T @ old[:, dropped])
    return ((new[:, kept] @ slopes - new[:, dropped]) ** 2).mean(axis=0) / new[:, dropped].var(0)


@given(st.integers(0, 1000), st.permutations(range(4)))
def test_each_drop_gives_the_errors_of_ridge_regressions_fitted_afresh(seed, order):
    earlier, later = mixed(seed)
    sweep, dropped = Sweep.of(earlier, later), []
    weights = np.random.default_rng(seed).random(8)
    for number in order:
        foreseen = weights @ sweep.errors + sweep.added_losses(GROUPS[number][None], weights)[0]
        sweep.drop(GROUPS[number])
        dropped += list(GROUPS[number])
        assert sweep.errors[dropped] == pytest.approx(by_regression(earlier, later, dropped))
        assert weights @ sweep.errors == pytest.approx(foreseen)


def pairs(noises):
    random = np.random.default_rng(0)
    signals = random.normal(size=(4000, len(noises))).repeat(2, axis=1)
    return signals + random.normal(size=signals.shape) * np.repeat(noises, 2)


def block(values, columns, own):
    groups = {column: np.array([place]) for place, column in enumerate(columns)}
    return Block([Sweep.of(*np.split(values[:, columns], 2))], groups, own)


def order_of(values, gains):
    return cheapest_first([block(values, range(len(gains)), range(len(gains)))], gains)


def test_near_copies_are_not_both_dropped_because_of_each_other():
    order = order_of(pairs([0.01, 0.3, 0.5]), [1] * 6)
    assert [column // 2 for column in order[:3]] == [0, 1, 2]


def test_near_copies_in_different_blocks_are_not_both_dropped_either():
    values = pairs([0.01, 0.3, 0.5])
    blocks = [block(values, [0, 1, 2, 3], [0, 2, 3]), block(values, [0, 1, 4, 5], [1, 4, 5])]
    assert [column // 2 for column in cheapest_first(blocks, [1] * 6)[:3]] == [0, 1, 2]


def test_a_dear_column_goes_before_a_better_predicted_one():
    assert order_of(pairs([0.01, 0.3]), [1, 1, 1, 100])[0] == 3


def test_a_pair_that_drifts_apart_later_stays():
    values = pairs([0.01, 0.3])
    values[2000:, 0] += 1.5
    assert order_of(values, [1] * 4)[0] in (2, 3)


def test_holes_do_not_make_a_column_look_predictable():
    values = pairs([0.3, 5.0])
    values[np.arange(4000) % 10 > 0, 3] = np.nan
    assert order_of(values, [1] * 4)[0] in (0, 1)


def test_a_column_that_cannot_be_scored_is_not_free_to_drop():
    values = pairs([0.3, 0.01])
    values[:2000, 3] = np.nan
    assert order_of(values, [1] * 4)[0] in (0, 1)


def test_moments_with_holes_match_the_true_covariance():
    random = np.random.default_rng(0)
    covariance = 0.5 + 0.5 * np.eye(3)
    rows = random.multivariate_normal(np.zeros(3), covariance, 20_000)
    rows[random.random(rows.shape) < 0.4] = np.nan
    moments = Incomplete.of(rows).expected_moments(np.linalg.inv(covariance))
    assert moments == pytest.approx(covariance, abs=0.03)


def test_single_precision_for_wide_tables_gives_nearly_the_same_errors(monkeypatch):
    earlier, later = mixed(0)
    earlier[::7, 2] = later[::5, 3] = np.nan
    exact = Sweep.of(earlier, later)
    monkeypatch.setattr("airstead.numerics.elimination.WIDE", 0)
    rough = Sweep.of(earlier, later)
    for sweep in exact, rough:
        sweep.drop(GROUPS[0])
    assert rough.errors == pytest.approx(exact.errors, rel=1e-4)


@pytest.mark.parametrize("cells", [5, 250_000])
def test_holes_solved_in_batches_are_as_if_solved_row_by_row(monkeypatch, cells):
    monkeypatch.setattr("airstead.numerics.elimination.CELLS_AT_ONCE", cells)
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 10)) @ random.normal(size=(10, 10))
    covariance, expected = np.cov(rows.T), np.zeros((10, 10))
    rows[random.random(rows.shape) < 0.2], rows[7] = np.nan, np.nan
    for row in rows.copy():
        lost = np.isnan(row)
        slopes = np.linalg.solve(covariance[~lost][:, ~lost], covariance[~lost][:, lost])
        row[lost] = row[~lost] @ slopes
        expected += np.outer(row, row)
        expected[np.ix_(lost, lost)] += (covariance[lost] - slopes.T @ covariance[~lost])[:, lost]
    moments = Incomplete.of(rows).expected_moments(np.linalg.inv(covariance))
    assert moments == pytest.approx(expected / len(rows))
