"""`reconstruct --grid`: the period's mean on a regular grid, by kriging the stations' means.

Only one number for each station is interpolated, so the cost does not grow with the period.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from airstead.data.observations import Channel, Observations
from airstead.data.result import Origin
from airstead.data.units import convert, convertible
from airstead.data.variables import describe
from airstead.data.wording import listed
from airstead.dependence.neighbours import nearest_neighbours
from airstead.errors import InputError
from airstead.jobs.reconstruct.grid_result import FADED_OUT, Grid
from airstead.jobs.reconstruct.interpolation import (
    INVERSE_DISTANCE,
    KRIGING,
    LINEAR_KRIGING,
    Spacing,
)
from airstead.jobs.reconstruct.network import Options
from airstead.jobs.reconstruct.transfer import NEIGHBOURS
from airstead.jobs.stats.rule_files import load_rules
from airstead.models.intervals import Intervals
from airstead.models.training_period import FULL_YEAR
from airstead.numerics.kriging import (
    EARTH_RADIUS,
    ROUGH,
    SMOOTH,
    bordered,
    inverse_squares,
    kilometres,
    power_variogram,
)
from airstead.numerics.series.pooling import mean_of_present
from airstead.parallel.dispatch import Task, dispatch
from airstead.readers.assembly import natural

KM_PER_DEGREE = math.radians(EARTH_RADIUS)  # of latitude
# Of the power variogram. The least draws the map towards the stations' mean, as suits a city whose
# stations differ mostly by their streets.
EXPONENTS = {"kriging with a nearly flat variogram": 0.1, KRIGING: ROUGH, LINEAR_KRIGING: SMOOTH}
MOST_CELLS = 1_000_000
PAIRS_PER_TASK = 2_000_000  # of a cell and a station
FEWEST_STATIONS = 4  # with fewer, the errors at hidden stations are too few to set an interval
LEAST_CAPTURE = 0.5  # of the intervals in which the network has readings
RULES = "eu-2008"  # whose annual limit value is the default threshold


def check_grid(km: object, threshold: object) -> None:
    if km is not None and not (isinstance(km, Real) and 0 < float(km) < math.inf):
        raise InputError(f"--grid {km} is no size of a cell. Give a positive number of km.")
    if threshold is not None and km is None:
        raise InputError("--threshold applies to a map. Add --grid, or leave it out.")
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise InputError(f"--threshold {threshold} is no concentration. Give a number, such as 40.")


class _Interpolated(NamedTuple):
    values: dict[str, np.ndarray]  # by method
    deviations: dict[str, np.ndarray]  # of each method's error, up to one factor
    km: np.ndarray  # to the nearest station


@dataclass(frozen=True)
class _Means:
    places: np.ndarray  # of the stations, as rows of latitude and longitude
    values: np.ndarray

    def interpolate(self, places: np.ndarray) -> _Interpolated:
        km, weights = kilometres(self.places, places), {}
        for name, exponent in EXPONENTS.items():
            sides = np.vstack([power_variogram(km, exponent), np.ones(len(places))])
            weights[name] = np.linalg.solve(bordered(self._among(exponent)), sides)[:-1]
        return self._weighted(weights, km)

    def leave_one_out(self) -> _Interpolated:
        """At each station from all the others, in closed form (Dubrule 1983)."""
        own, weights = np.eye(len(self.places), dtype=bool), {}
        for name, exponent in EXPONENTS.items():
            inverse = np.linalg.inv(bordered(self._among(exponent)))[:-1, :-1]
            weights[name] = own - inverse / inverse.diagonal()
        return self._weighted(weights, np.where(own, np.inf, kilometres(self.places, self.places)))

    def _weighted(self, kriging: dict[str, np.ndarray], km: np.ndarray) -> _Interpolated:
        """From weights and distances with the stations down. A hidden one is infinitely far."""
        inverse, values, deviations = inverse_squares(km), {}, {}
        for name, weights in (kriging | {INVERSE_DISTANCE: inverse / inverse.sum(axis=0)}).items():
            exponent = EXPONENTS.get(name, ROUGH)
            across = power_variogram(np.nan_to_num(km, posinf=0), exponent)
            variances = (weights * (2 * across - self._among(exponent) @ weights)).sum(axis=0)
            values[name], deviations[name] = self.values @ weights, np.sqrt(variances)
        return _Interpolated(values, deviations, km.min(axis=0))

    def _among(self, exponent: float) -> np.ndarray:
        km = kilometres(self.places, self.places)
        return power_variogram(km, exponent) * (1 - np.eye(len(km)))


def estimate_grid(
    observations: Observations,
    variable: str,
    stations: Sequence[str],
    km: float,
    threshold: float | None,
    options: Options,
    origin: Origin,
    notes: Sequence[str],
) -> Grid:
    """Interpolate the means by the method that does best at hidden stations."""
    from scipy.stats import t as student

    measured, times = _period_means(observations, variable, sorted(stations, key=natural))
    means = _Means(
        np.array([observations.site(s).position for s in measured.index]), measured.to_numpy()
    )
    hidden = means.leave_one_out()
    method, scale = _calibrated(hidden, means.values, np.ones(len(measured), bool))
    spacing = Spacing.of(hidden.km)

    north, east, steps = _axes(means.places, km, spacing.median)
    places = np.stack(np.meshgrid(north, east, indexing="ij"), axis=-1).reshape(-1, 2)
    parts = np.array_split(places, len(places) * len(measured) // PAIRS_PER_TASK + 1)
    done = dispatch(
        [(number,) for number in range(len(parts))],
        lambda group: Task(partial(means.interpolate, parts[group[0]])),
        options.scheduler,
        "Interpolating",
    )
    if done.failures:
        raise InputError(f"A part of the grid failed: {next(iter(done.failures.values()))}")
    value = np.concatenate([part.values[method] for part in done.outcomes])
    distance = np.concatenate([part.km for part in done.outcomes])
    deviation = np.concatenate([part.deviations[method] for part in done.outcomes])
    deviation = (scale * deviation * spacing.beyond(distance)).clip(np.finfo("f4").tiny)

    errors = student(len(measured) - 1)  # since the scale is estimated from so few stations
    intervals = Intervals.of(
        variable,
        value,
        lambda p: errors.ppf(p)[:, None] * deviation,
        [options.level],
        options.quantiles,
        distance > spacing.largest,
    )
    days = len(times) / observations.steps_per_day
    limit = None if threshold is not None else _annual_limit(observations, variable, days)
    threshold = limit if threshold is None else float(threshold)
    cells = pd.DataFrame(
        {
            "latitude": places[:, 0],
            "longitude": places[:, 1],
            "value": intervals.value,
            "lower": intervals.lower[0],
            "upper": intervals.upper[0],
            **(
                {}
                if threshold is None
                else {"probability": errors.sf((threshold - value) / deviation)}
            ),
            "distance": distance,
            "extrapolated": intervals.extrapolated,
            **{f"q{p}": quantile for p, quantile in intervals.quantiles.items()},
        }
    )
    sparse = [station for station in stations if station not in measured.index]
    words = f"These stations ran for under half of the period, and were not used: {listed(sparse)}."
    return Grid(
        origin=origin,
        notes=(*observations.notes, *notes, *[words] * bool(sparse)),
        target=variable,
        unit=observations.units.get(variable),
        level=options.level,
        period=pd.DatetimeIndex([times[0], times[-1] + observations.step]),
        km=float(km),
        threshold=threshold,
        is_limit=limit is not None,
        method=method,
        spacing=spacing,
        latitudes=north,
        longitudes=east,
        steps=steps,
        cells=cells[distance <= max(FADED_OUT * spacing.largest, km)],
        left_out=_left_out(hidden, measured, options.level),
        sites={station: observations.site(station) for station in measured.index},
    )


def _period_means(
    observations: Observations, variable: str, stations: Sequence[str]
) -> tuple[pd.Series, pd.DatetimeIndex]:
    """Each station's mean, corrected for its gaps by its neighbours, and the times that count."""
    readings = {station: observations.values(Channel(station, variable)) for station in stations}
    covered = np.any([np.isfinite(series) for series in readings.values()], axis=0)
    kept = [s for s in stations if np.isfinite(readings[s]).sum() >= LEAST_CAPTURE * covered.sum()]
    if len(kept) < FEWEST_STATIONS:
        raise InputError(
            f"A map needs {FEWEST_STATIONS} stations with coordinates that measured {variable} for "
            f"half of the period, and has {len(kept)}. Add stations, or change --from and --to."
        )
    means = {}
    for station, near in nearest_neighbours(observations.sites, kept, kept, NEIGHBOURS).items():
        own = readings[station]
        around = mean_of_present(np.array([own, *(readings[s] for s in near.stations)]))
        always, then, mean = np.nanmean(around), around[np.isfinite(own)].mean(), np.nanmean(own)
        in_proportion = describe(variable).pollutant and then > 0
        means[station] = mean * always / then if in_proportion else mean + always - then
    return pd.Series(means), observations.times[covered]


def _calibrated(hidden: _Interpolated, measured: np.ndarray, used: np.ndarray) -> tuple[str, float]:
    """The best method at the stations `used`, and the factor on its deviations."""
    errors = {name: (values - measured)[used] for name, values in hidden.values.items()}
    method = min(errors, key=lambda name: np.square(errors[name]).sum())
    return method, float(np.sqrt(np.mean((errors[method] / hidden.deviations[method][used]) ** 2)))


def _left_out(hidden: _Interpolated, measured: pd.Series, level: float) -> pd.DataFrame:
    """Each station's estimate, with the method and the interval that the others' errors choose."""
    from scipy.stats import t as student

    rows, count = [], len(measured)
    factor = student.ppf((1 + level) / 2, count - 2)
    for place, station in enumerate(measured.index):
        method, scale = _calibrated(hidden, measured.to_numpy(), np.arange(count) != place)
        value, half = (
            hidden.values[method][place],
            factor * scale * hidden.deviations[method][place],
        )
        baseline = hidden.values[INVERSE_DISTANCE][place]
        rows.append((station, measured[station], value, value - half, value + half, baseline))
    return pd.DataFrame(
        rows, columns=["station", "measured", "value", "lower", "upper", "baseline"]
    )


def _axes(
    places: np.ndarray, km: float, margin: float
) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    """The centres of cells that cover the places and a margin, and the degrees between them."""
    north, east = places.T
    if np.ptp(east % 360) < np.ptp(east) - 180:  # astride the date line
        east = east % 360
    narrowing = max(math.cos(math.radians((north.max() + north.min()) / 2)), 0.05)
    steps = km / KM_PER_DEGREE / np.array([1, narrowing])
    counts = np.floor(np.array([np.ptp(north), np.ptp(east)]) / steps + 2 * margin / km) + 1
    if counts.prod() > MOST_CELLS:
        least = 1.1 * km * math.sqrt(counts.prod() / MOST_CELLS)
        raise InputError(
            f"--grid {km:g} makes {counts.prod():,.0f} cells, and the most is {MOST_CELLS:,}. "
            f"Give {least:.2g} km or more."
        )
    latitudes, longitudes = (
        (along.max() + along.min()) / 2 + step * (np.arange(count) - (count - 1) / 2)
        for along, step, count in zip((north, east), steps, counts, strict=True)
    )
    return latitudes[abs(latitudes) < 90], longitudes, (steps[0], steps[1])


def _annual_limit(observations: Observations, variable: str, days: float) -> float | None:
    """In the data's unit, provided that the readings cover a year."""
    unit = observations.units.get(variable)
    for rule in load_rules(RULES).rules if days >= FULL_YEAR else ():
        annual = rule.variable == variable and rule.statistic == "annual_mean"
        if annual and rule.limit and convertible(variable, rule.unit, unit):
            return float(convert(float(rule.limit), variable, rule.unit, unit))
    return None
