"""Tests of one series against its own usual behaviour. Each marks some of its readings."""

import numpy as np
from scipy.ndimage import binary_propagation, convolve1d, maximum_filter1d, minimum_filter1d

from airstead.jobs.check.series import Series
from airstead.numerics.percentiles import percentiles
from airstead.numerics.series.runs import runs

FAR_ABOVE = 10  # times the 99th percentile
NEGATIVE_SHARE = 0.1  # of the 95th percentile: an analyser's zero wanders less than this
SPIKE = 2.0  # times the 99th percentile of departures from the running median
SPIKE_BESIDE_GAP = 1.0  # since the hours around maintenance and restarts are often spoiled
SHORT_GAP = 3
PLUME = 1.5  # times those limits, for a peak in a pollutant that local sources emit
SPIKE_EDGE = 0.6  # of a spike's height: the readings on both sides lie at least this far from it
LONGEST_SPIKE = 3
FEWEST_REPEATS = 8
REPEATS_MARGIN = 3  # times the longest usual run of equal readings near that level
FEWEST_COARSE_REPEATS = 72
FEWEST_REPEATS_ALONE = 24  # in a series that hardly ever changes
NEAR_LEVEL = 0.7
FEWEST_RUNS = 20  # near a level, or else those at all levels count
COARSE = 1.3  # the mean length of runs, above which long ones are common
FLAT_HOURS = 12
FLAT_SHARE = 0.05  # of the median range over so many hours
FLAT_GOES_ON = 2.5  # times that range: once found, a flat period lasts while it stays within this
CALIBRATION = 3.0  # times the 90th percentile of departures from the running median
CALIBRATION_DAYS = 5  # of seven


def too_high(series: Series, ceiling: float) -> np.ndarray:
    """Above `ceiling`, or far above nearly all other readings."""
    high = series.values > ceiling
    if series.long_enough:
        usual = max(series.quantiles[99], FAR_ABOVE * series.resolution)
        high |= series.values > (FAR_ABOVE * usual or np.inf)
    return high


def negative(series: Series, noise: float) -> np.ndarray:
    """Further below zero than `noise` explains, with the negative readings that adjoin them."""
    usual = series.quantiles[95] if series.long_enough else 0
    far = series.values < -max(noise, NEGATIVE_SHARE * usual, 2 * series.resolution * (usual > 0))
    return binary_propagation(far, mask=series.values < 0) if far.any() else far


def sudden_zeros(series: Series) -> np.ndarray:
    """Runs of zeros that begin and end far above zero. Clean air gets there gradually."""
    values, found = series.values, np.zeros(len(series.values), bool)
    start, stop = runs(values == 0).T
    before, after = values[np.maximum(start - 1, 0)], values[np.minimum(stop, len(values) - 1)]
    after = np.where(stop == len(values), before / 2, after)
    least = max(series.quantiles[95] / 6, 5 * series.resolution)
    sudden = (np.minimum(before, after) > least / 2) & (before + after > 2 * least)
    for first, last in zip(start[sudden], stop[sudden], strict=True):
        found[first:last] = True
    return found


def repeated(series: Series) -> np.ndarray:
    """Equal readings for far longer than is usual. Low, coarse readings repeat the most."""
    values, found = series.values, np.zeros(len(series.values), bool)
    firsts = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    lengths, levels = np.diff(firsts, append=len(values)), values[firsts]
    usual = firsts < len(values[series.usual])
    long = lengths >= FEWEST_REPEATS
    if lengths[usual].mean() > COARSE:
        # Rounding holds a slow series still, but it then moves on by a single step.
        jumps = np.abs(np.diff(levels, append=levels[-1])) > 1.5 * series.resolution
        long &= jumps | (lengths >= FEWEST_COARSE_REPEATS)
    for level in np.unique(levels[long]):
        near = usual & (np.abs(levels - level) <= (1 - NEAR_LEVEL) * abs(level))
        needed = _too_many_repeats(lengths[near if near.sum() >= FEWEST_RUNS else usual])
        for run in np.flatnonzero(long & (levels == level) & (lengths >= needed)):
            found[firsts[run] : firsts[run] + lengths[run]] = True
    return found


def _too_many_repeats(lengths: np.ndarray) -> float:
    """Given the usual runs. The longest two are left out, since they may be faults themselves."""
    lengths = np.sort(lengths)[: -2 if len(lengths) > 2 else 0]
    if not len(lengths):
        return FEWEST_REPEATS_ALONE
    if lengths.mean() > COARSE:
        return REPEATS_MARGIN * lengths[-1]
    return REPEATS_MARGIN * percentiles(lengths, 99)[0]


def flat(series: Series) -> np.ndarray:
    """Half a day of little but noise, as from an analyser that draws no air."""
    values = series.values
    spread = maximum_filter1d(values, FLAT_HOURS + 1) - minimum_filter1d(values, FLAT_HOURS + 1)
    rare, usual = percentiles(spread[series.usual], 5, 50)
    limit = min(FLAT_SHARE * usual, rare / 4)
    spread[: FLAT_HOURS // 2] = spread[-FLAT_HOURS // 2 :] = np.inf  # these windows are cut short
    still = (spread < limit - series.resolution) & (spread > 0)
    if not still.any():
        return still
    still = binary_propagation(still, mask=spread < FLAT_GOES_ON * limit)
    return maximum_filter1d(still, FLAT_HOURS + 1)


def spikes(series: Series, score: np.ndarray, plumes: bool) -> np.ndarray:
    """Up to three readings that leave the running median abruptly, upward or downward."""
    root, found = series.root(series.values), np.zeros(len(score), bool)
    gaps = np.diff(series.rows) - 1
    beside = np.maximum(np.append(gaps, 0), np.append(0, gaps))
    # Across a long gap, the air has had time to change.
    least = np.select([beside == 0, beside <= SHORT_GAP], [SPIKE, SPIKE_BESIDE_GAP], 2 * SPIKE)
    for sign, factor in (1, PLUME if plumes else 1), (-1, 1):
        for start, stop in runs(sign * score > factor * least):
            height = (sign * series.departure[start:stop]).max()
            edges = sign * root[[max(start - 1, 0), min(stop, len(root) - 1)]]
            abrupt = (sign * root[start:stop]).max() - edges.max() >= SPIKE_EDGE * height
            found[start:stop] = abrupt and stop - start <= LONGEST_SPIKE
    return found


def daily_spikes(series: Series) -> np.ndarray:
    """Jumps of one sign at the same hour on most days of a week, as a zero or span check gives."""
    root, rows = series.root(series.values), series.rows
    least = CALIBRATION * series.scales[90]
    found = np.zeros(len(rows), bool)
    for sign in 1, -1:
        changes = np.diff(sign * root, prepend=np.nan, append=np.nan)
        rise, fall = changes[:-1] > least, -changes[1:] > least
        pair = rise[:-1] & fall[1:]
        jumps = (rise & fall) | np.append(pair, False) | np.append(False, pair)
        jumps &= sign * series.departure > least
        if jumps.sum() >= CALIBRATION_DAYS:
            days = np.zeros((rows[-1] // 24 + 1, 24))
            days.flat[rows[jumps]] = 1
            weeks = convolve1d(days, np.ones(7), axis=0, mode="constant") >= CALIBRATION_DAYS
            if weeks.any():  # each by its middle day
                found |= jumps & maximum_filter1d(weeks, 7, axis=0).ravel()[rows]
    return found
