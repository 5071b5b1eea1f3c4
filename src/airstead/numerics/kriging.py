"""Ordinary kriging: how well values at some places give those at others.

See Cressie, Statistics for Spatial Data (1993), chapters 2 and 3.
"""

from typing import NamedTuple

import numpy as np

from airstead.numerics.completion import distinct_rows

EARTH_RADIUS = 6371.0  # km
FEWEST_COMMON_ROWS = 24  # for a pair of series to count
LEAST_SPACING = 0.1  # km
# Exponents of the power variogram. The first suits pollutants with local sources, and the second
# those that vary smoothly over a region.
ROUGH, SMOOTH = 1 / 3, 1.0
NUGGET_DISTANCE = 0.25  # km: two instruments at one address differ as if they were this far apart
SYSTEMS_AT_ONCE = 256


def in_space(places: np.ndarray) -> np.ndarray:
    """Rows of latitude and longitude, as points on a sphere of radius 1."""
    north, east = np.radians(places).T
    return np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


def kilometres(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Straight-line distances from `places` (down) to `others`, as rows of latitude, longitude."""
    return EARTH_RADIUS * np.sqrt((2 - 2 * in_space(places) @ in_space(others).T).clip(0))


def power_variogram(distances: np.ndarray, exponent: float = ROUGH) -> np.ndarray:
    """Semivariances between different places, in no particular unit. Nothing is fitted."""
    return (distances + NUGGET_DISTANCE) ** exponent


def inverse_squares(distances: np.ndarray) -> np.ndarray:
    """The weights of inverse-distance weighting, before they are made to sum to one."""
    return distances.clip(LEAST_SPACING / 10) ** -2.0


def semivariances(readings: np.ndarray) -> np.ndarray:
    """Half the mean squared difference of each pair of columns; NaN where they share few rows."""
    present, known = np.isfinite(readings).astype(float), np.nan_to_num(readings)
    squares, common = (known**2).T @ present, present.T @ present
    halved = ((squares + squares.T) / 2 - known.T @ known).clip(0) / common.clip(1)
    return np.where(common >= FEWEST_COMMON_ROWS, halved, np.nan)


def fitted_variogram(measured: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The power variogram among all places, scaled to the semivariances `measured` among the first.

    Close pairs weigh more. Where nothing is known, the scale is arbitrary.
    """
    modelled = power_variogram(distances) * (1 - np.eye(len(distances)))
    known, pairs = slice(len(measured)), np.triu(np.isfinite(measured), 1)
    if not measured[pairs].any():
        return modelled
    apart, terms = distances[known, known], modelled[known, known][pairs]
    spacing = max(np.median(np.partition(apart, 1)[:, 1]), LEAST_SPACING)
    weighted = terms / (apart[pairs] + spacing)
    return modelled * (weighted @ measured[pairs]) / (weighted @ terms)


class Kriged(NamedTuple):
    weights: np.ndarray  # of each known place (down), for each wanted one
    covariance: np.ndarray  # of the errors at the wanted places


def bordered(among: np.ndarray) -> np.ndarray:
    """The kriging system of these semivariances, whose last row makes the weights sum to one."""
    system = np.pad(among, (0, 1), constant_values=1)
    system[-1, -1] = 0
    return system


def krige(modelled: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> Kriged:
    """`modelled` holds the semivariances among all places, which the other two index."""
    sides = np.vstack([modelled[np.ix_(known, wanted)], np.ones(len(wanted))])
    solved = np.linalg.solve(bordered(modelled[np.ix_(known, known)]), sides)
    return Kriged(solved[:-1], sides.T @ solved - modelled[np.ix_(wanted, wanted)])


def weights_of_present(modelled: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Kriging weights of the known places (down) at each time (across), of those `present` then.

    `modelled` holds the semivariances among the known places and, last, the wanted one.
    """
    count = len(present)
    changes = np.r_[True, (present[:, 1:] != present[:, :-1]).any(axis=0)]
    patterns, which = distinct_rows(present.T[changes])
    system = bordered(modelled[:-1, :-1] * (1 - np.eye(count)))
    side, solved = np.r_[modelled[:-1, -1], 1], []
    for part in np.array_split(patterns, len(patterns) // SYSTEMS_AT_ONCE + 1):
        used = np.c_[part, part.any(axis=1)]
        # An absent place has an equation to itself, which sets its weight to zero.
        systems = np.where(used[:, :, None] & used[:, None], system, np.eye(count + 1))
        solved.append(np.linalg.solve(systems, (used * side)[:, :, None])[:, :-1, 0])
    return np.concatenate(solved).astype("f4")[which[np.cumsum(changes) - 1]].T


def squared_errors(
    measured: np.ndarray, weights: np.ndarray, known: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """The mean squared error at each wanted place, of any `weights` that sum to one."""
    among, across = measured[np.ix_(known, known)], measured[np.ix_(known, wanted)]
    return (weights * (2 * across - among @ weights)).sum(axis=0).clip(0)
