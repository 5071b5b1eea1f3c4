"""The series around a target, and the features that they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from airstead.data.observations import Channel, Observations
from airstead.data.variables import describe
from airstead.dependence.candidates import candidates
from airstead.features.columns import SPANS, Features
from airstead.features.zeros import clean_air
from airstead.numerics.series.pooling import mean_of_present, median_of_present
from airstead.numerics.series.running import earlier, running_mean

Values: TypeAlias = Callable[[Channel], np.ndarray]
Ranges: TypeAlias = dict[Channel, tuple[float, float]]  # the lowest and highest reading

NEIGHBOURS = 8  # by default
NOWHERE = ""  # the station in the place of a neighbour that is lacking
RANK_WEIGHT = 0.8  # each neighbour counts this much of the one before, in their mean
CLOSEST = 4  # neighbours whose recent departures are features too
LARGEST_TO_SQUARE = 1e18  # in single precision
LOG_KNEE = 0.5  # of the typical level: logarithms turn linear under it, as readings reach zero


@dataclass(frozen=True)
class Predictors:
    """The inputs of one target. Any station gives features of the same names, for pooling."""

    target: Channel
    local: tuple[Channel, ...]  # series that each give features of their own
    neighbours: tuple[str, ...]  # best first
    shared: tuple[str, ...]  # other variables that count as a mean over the neighbours
    typical: dict[Channel, float]  # the mean level of each series that may be used

    @classmethod
    def of(cls, observations: Observations, target: Channel, inputs: Sequence[Channel]) -> Self:
        neighbours = [c.station for c in inputs if c.variable == target.variable]
        pooled = [c for c in inputs if c.station in neighbours and describe(c.variable).pollutant]
        local = [c for c in inputs if c not in pooled and c.variable != target.variable]
        shared = dict.fromkeys(c.variable for c in pooled if c.variable != target.variable)
        typical = {c: typical_level(observations, c) for c in inputs}
        return cls(target, tuple(local), tuple(neighbours), tuple(shared), typical)

    @classmethod
    def alike(
        cls, observations: Observations, inputs: Mapping[Channel, Sequence[Channel]]
    ) -> list[Self]:
        """The predictors of several targets, padded so that all give the same features."""
        each = [cls.of(observations, target, listed) for target, listed in inputs.items()]
        local = dict.fromkeys(c.variable for one in each for c in one.local)
        shared = tuple(dict.fromkeys(variable for one in each for variable in one.shared))
        most = max(len(one.neighbours) for one in each)

        def padded(one: Self) -> Self:
            found = {channel.variable: channel for channel in one.local}
            return replace(
                one,
                local=tuple(found.get(v, Channel(one.home, v)) for v in local),
                neighbours=one.neighbours + (NOWHERE,) * (most - len(one.neighbours)),
                shared=shared,
            )

        return [padded(one) for one in each]

    def add_to(self, features: Features, values: Values) -> None:
        """Add the features of these series, whose readings `values` gives."""
        local = {channel: values(channel).astype("f4") for channel in self.local}
        seen: set[str] = set()
        for channel, series in local.items():
            # The station is left out of the name where it can be, so that stations can be pooled.
            name = channel.name() if channel.variable in seen else channel.variable
            seen.add(channel.variable)
            features.add(name, {"missing": np.isnan(series)})
            if describe(channel.variable).circular:
                add_wind(features, name, series, local.get(channel._replace(variable="ws")))
            else:
                self._add_series(features, name, channel, series)
        _add_ratios(features, {c.variable: s for c, s in local.items() if c.station == self.home})
        if self.neighbours:
            self._add_neighbours(features, values)
        for variable in self.shared:
            channel = Channel(self.home, variable)
            self._add_shared(features, variable, self.pool(variable, values)[0], local.get(channel))

    @property
    def home(self) -> str:
        return self.target.station

    def ranges(self, observations: Observations, rows: np.ndarray) -> Ranges:
        """The lowest and highest reading in `rows` of each series that counts by itself."""
        peers = [Channel(station, self.target.variable) for station in self.neighbours]
        return reading_ranges(observations, (*self.local, *peers), rows)

    def informed(self, observations: Observations) -> np.ndarray:
        """Whether any input has a reading."""
        return np.isfinite(observations.matrix(self.typical)).any(axis=1)

    def pool(self, variable: str, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours' weighted mean, and each one's series.

        They are brought to one level first, so that the mean does not jump when a
        roadside neighbour goes missing.
        """
        channels = [Channel(station, variable) for station in self.neighbours]
        levels = np.array([self.typical.get(channel, np.nan) for channel in channels])
        series = np.array([values(channel) for channel in channels], np.float32)
        series[np.isnan(levels)] = np.nan
        if np.isfinite(levels).any():
            if _is_amount(variable):
                series *= (np.nanmean(levels) / levels)[:, None]
            else:
                series += (np.nanmean(levels) - levels)[:, None]
        weights = RANK_WEIGHT ** np.arange(len(channels), dtype=np.float32)[:, None]
        return mean_of_present(series, weights), series

    def _add_series(
        self, features: Features, name: str, channel: Channel, series: np.ndarray
    ) -> None:
        variable, typical = describe(channel.variable), self.typical.get(channel, 1.0)
        levels = {"value": series}
        if _is_amount(channel.variable):
            levels["logarithm"] = soft_logarithm(series, typical)
        # Weather changes with the season for real; other slow changes may be the instrument's.
        features.add(name, levels, drifts_with=None if variable.weather else channel.instrument)
        features.add_context(name, levels["logarithm" if variable.summed else "value"])
        if variable.pollutant:
            excess = series - clean_air(series)
            logarithm = soft_logarithm(excess, typical)
            above = {"above clean air": excess, "logarithm above clean air": logarithm}
            features.add(name, above, drifts_with=(channel, "gain"))

    def _add_neighbours(self, features: Features, values: Values) -> None:
        mean, series = self.pool(self.target.variable, values)
        departures = series - mean
        pooled = {
            "mean": mean,
            "missing": np.isnan(mean),
            "spread": np.sqrt(mean_of_present(departures**2)),
            "median departure": median_of_present(departures),
        }
        features.add("neighbours", pooled)
        features.add_context("neighbours", mean)
        for rank, departure in enumerate(departures):
            name = f"neighbour {rank + 1}"
            features.add(name, {"departure": departure}, drifts_with=rank)
            if rank < CLOSEST:
                recent = running_mean(departure, SPANS[0])
                features.add(name, {"missing": np.isnan(departure)})
                features.add(name, {"recent departure": recent}, drifts_with=rank)
                if features.ahead:
                    features.add(name, {"last departure": earlier(departure, 1)})
                    features.add(name, {"next departure": earlier(departure, -1)})

    def _add_shared(
        self, features: Features, variable: str, mean: np.ndarray, here: np.ndarray | None
    ) -> None:
        """Another pollutant at the neighbours, and how this station departs from them in it."""
        name = f"neighbours' {variable}"
        features.add(name, {"mean": mean}, drifts_with=variable)
        if here is not None:
            channel = Channel(self.home, variable)
            typical = self.typical.get(channel, 1.0)
            ratio = soft_logarithm(here, typical) - soft_logarithm(mean, typical)
            features.add(name, {"difference": here - mean, "log ratio": ratio}, channel.instrument)
            features.add(name, {"below mean log ratio": running_mean(ratio, 2 * SPANS[1]) - ratio})


def usual_inputs(
    observations: Observations, target: Channel, neighbours: int | None
) -> list[Channel]:
    """The station's other instruments, borrowed weather, and its best neighbours' pollutants."""
    inputs = candidates(observations, target, NEIGHBOURS if neighbours is None else neighbours)
    if describe(target.variable).weather:
        return inputs
    stations = [c.station for c in inputs if c.variable == target.variable]
    around = (c for station in stations for c in observations.channels_at(station))
    return inputs + [c for c in around if describe(c.variable).pollutant and c not in inputs]


def reading_ranges(
    observations: Observations, channels: Sequence[Channel], rows: np.ndarray
) -> Ranges:
    """The lowest and highest reading of each series in `rows`. A direction has none."""
    seen = {c: observations.values(c)[rows] for c in channels if not describe(c.variable).circular}
    return {
        channel: (float(np.nanmin(readings)), float(np.nanmax(readings)))
        for channel, readings in seen.items()
        if np.isfinite(readings).any()
    }


def outside(observations: Observations, ranges: Ranges) -> np.ndarray:
    """Whether any of these series lies outside its range."""
    marked = np.zeros(len(observations.times), bool)
    for channel, (lowest, highest) in ranges.items():
        readings = observations.values(channel)
        marked |= (readings < lowest) | (readings > highest)
    return marked


def typical_level(observations: Observations, channel: Channel) -> float:
    """The mean reading. That of an amount is above zero, so that it can divide."""
    readings = observations.values(channel)
    readings = readings[np.isfinite(readings)]
    if not readings.any():
        return 1.0
    return float((abs(readings) if _is_amount(channel.variable) else readings).mean())


def _is_amount(variable: str) -> bool:
    return describe(variable).pollutant or describe(variable).summed


def add_wind(
    features: Features, name: str, direction: np.ndarray, speed: np.ndarray | None
) -> None:
    """A direction in degrees, as harmonics and as a vector whose length is the speed's root."""
    angle = np.radians(direction)
    sine, cosine, length = (
        np.sin(angle),
        np.cos(angle),
        1 if speed is None else speed.clip(0) ** 0.5,
    )
    features.add(name, {"sine": sine, "cosine": cosine})
    features.add(name, {"double sine": np.sin(2 * angle), "double cosine": np.cos(2 * angle)})
    for way, component in ("east", length * sine), ("north", length * cosine):
        features.add(f"{name} from {way}", {"value": component})
        features.add_context(f"{name} from {way}", component)


def _add_ratios(features: Features, here: dict[str, np.ndarray]) -> None:
    """The oxidised share of NOx, which follows ozone, and the fine share of the particles."""
    for part, whole in ("no2", "nox"), ("pm25", "pm10"):
        if part in here and whole in here:
            total = here[part].clip(0) + here[whole].clip(0)
            share = np.divide(
                here[part].clip(0), total, np.full_like(total, np.nan), where=total > 0
            )
            features.add(part, {f"share of {whole}": share}, drifts_with=(part, whole))


def soft_logarithm(values: np.ndarray, typical: float) -> np.ndarray:
    """The inverse hyperbolic sine. NumPy's own is several times slower without AVX-512."""
    scaled = values / np.float32(LOG_KNEE * typical)
    size = abs(scaled).clip(max=LARGEST_TO_SQUARE)
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), scaled)
