"""Find suspect readings with rules alone. This trains nothing, so any job can afford it."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from airstead.data.clock import HOUR
from airstead.data.flags import Flag
from airstead.data.observations import Channel, Observations
from airstead.data.units import convert
from airstead.data.variables import describe
from airstead.errors import InputError
from airstead.jobs.check import rules
from airstead.jobs.check.series import HIGH, LOW, Series
from airstead.numerics.series.pooling import median_of_present
from airstead.numerics.series.runs import runs

# In µg/m³. Higher hours are so rare that each needs another instrument to confirm it.
CEILINGS = {"o3": 600, "no2": 1000, "no": 2500, "nox": 4000, "pm25": 1500, "pm10": 3000}
CEILINGS |= {"so2": 3000, "co": 60_000}
ZERO_NOISE, CO_ZERO_NOISE = 3.0, 300.0  # µg/m³ below zero that a sound analyser may read
PARTS = {"no2": "nox", "pm25": "pm10", "pm1": "pm25"}  # each is a part of the other
PART_MARGIN = {"no2": 0.1, "pm25": 0.25, "pm1": 0.25}  # PM comes from two instruments
DEPLETED = 0.1  # of the 95th percentile
LEAST_CONFIRMATION = 0.6  # of another series' 99th percentile of departures
CONFIRMING_SHARE = 0.25  # of the spike's own score


class Kind(IntEnum):
    """Why a reading is suspect. Where several hold, it gets the first."""

    RANGE = 1
    NEGATIVE = 2
    ZERO = 3
    STUCK = 4
    CALIBRATION = 5
    SPIKE = 6
    INCONSISTENT = 7
    OUTLIER = 8


def suspect_readings(
    observations: Observations, channels: Iterable[Channel] | None = None, reference_rows: int = 0
) -> dict[Channel, np.ndarray]:
    """For each series, the `Kind` of each interval's reading, or 0 where it is not suspect.

    By default, `channels` are all series of pollutants. Any other series may confirm a peak.
    What is usual comes from the first `reference_rows`, or from the whole record.
    """
    if channels is None:
        channels = [c for c in observations.channels if describe(c.variable).pollutant]
    screen = Screen(observations, reference_rows)
    return {channel: screen.with_whole(channel) for channel in channels}


@dataclass(frozen=True)
class _Panel:
    """Unscreened series that another is compared with. Arrays have times down and series across."""

    series: Sequence[Series]
    length: int

    @cached_property
    def readings(self) -> np.ndarray:
        readings = np.full((len(self.series), self.length), np.nan)
        for own, series in zip(readings, self.series, strict=True):
            own[series.rows] = series.values
        return readings.T

    @cached_property
    def scores(self) -> np.ndarray:
        scores = np.zeros((len(self.series), self.length), np.float32)
        for own, series in zip(scores, self.series, strict=True):
            own[series.rows] = series.score if series.long_enough else 0
        return scores.T

    @cached_property
    def quantiles(self) -> dict[int, np.ndarray]:
        return {
            p: np.array([s.quantiles[p] if s.long_enough else np.nan for s in self.series])
            for p in (LOW, HIGH, 99)
        }

    def levels(self, rows: np.ndarray) -> np.ndarray:
        """The readings over their 99th percentiles."""
        return self.readings[rows] / self.quantiles[99].clip(1e-12)

    def medians(self, rows: np.ndarray) -> np.ndarray:
        return median_of_present(self.readings[rows[0] : rows[-1] + 1])


@dataclass
class Screen:
    """Screens one series at a time, and keeps what it has learned of the others for the next."""

    observations: Observations
    reference_rows: int = 0
    kinds: dict[Channel, np.ndarray] = field(default_factory=dict)
    unscreened: dict[Channel, Series] = field(default_factory=dict)
    panels: dict[tuple[Channel, ...], _Panel] = field(default_factory=dict)

    def with_whole(self, channel: Channel) -> np.ndarray:
        """The series' own flags, and those for exceeding the whole of which it is a part."""
        kinds, data = self.alone(channel).copy(), self.observations
        whole = Channel(channel.station, PARTS.get(channel.variable, ""))
        with suppress(InputError):  # one of the two has no unit
            if whole in data:
                own, unit = data.values(channel), data.units.get(channel.variable)
                total = convert(data.values(whole), *whole[1:], data.units[whole.variable], unit)
                slack = 3 * self.in_unit(ZERO_NOISE, channel.variable, ZERO_NOISE)
                above = own > total + PART_MARGIN[channel.variable] * np.abs(total) + slack
                kinds[above & (kinds == 0) & (self.alone(whole) == 0)] = Kind.INCONSISTENT
        return kinds

    def alone(self, channel: Channel) -> np.ndarray:
        if channel not in self.kinds:
            readings = self.observations.values(channel).copy()
            kinds = self.kinds[channel] = np.zeros(len(readings), np.uint8)
            series = self.series(channel)
            for kind, test in self.tests(channel, series.long_enough):
                if len(series.rows) and (found := test(series)).any():
                    kinds[series.rows[found]], readings[series.rows[found]] = kind, np.nan
                    series = Series.of(readings, self.reference_rows)
        return self.kinds[channel]

    def tests(self, channel: Channel, long: bool) -> list[tuple[Kind, Callable]]:
        """Each test sees only the readings that passed those before it."""
        name, variable = channel.variable, describe(channel.variable)
        hourly = long and self.observations.step == HOUR
        ceiling = self.in_unit(CEILINGS.get(name, math.inf), name, CEILINGS.get(name, math.inf))
        noise = CO_ZERO_NOISE if name == "co" else ZERO_NOISE
        noise = self.in_unit(noise, name, ZERO_NOISE)
        varies = not (variable.summed or name == "radiation")

        def too_high(series: Series) -> np.ndarray:
            return self.unconfirmed(channel, series, rules.too_high(series, ceiling), None)

        def zeros(series: Series) -> np.ndarray:
            return self.unconfirmed_jumps(channel, series, rules.sudden_zeros(series))

        def stuck(series: Series) -> np.ndarray:
            found = rules.repeated(series)
            if hourly and variable.pollutant:
                found |= rules.flat(series)
            # A run of `<2` or of `>200` is one number only because it is a bound.
            bounded = self.observations.flags(channel) & (
                Flag.OVER_RANGE | Flag.BELOW_DETECTION_LIMIT
            )
            return self.not_depleted(channel, series, found & (bounded[series.rows] == 0))

        def calibration(series: Series) -> np.ndarray:
            found = rules.daily_spikes(series)  # on some days, chance will confirm one
            alone = self.unconfirmed_jumps(channel, series, found.copy())
            return found if 2 * alone.sum() > found.sum() else alone

        def spikes(series: Series) -> np.ndarray:
            score = series.score
            found = rules.spikes(series, score, plumes=variable.pollutant and name != "o3")
            return self.unconfirmed(channel, series, found, score)

        tests = [
            (Kind.RANGE, too_high, variable.pollutant),
            (Kind.NEGATIVE, lambda series: rules.negative(series, noise), variable.lowest == 0),
            (Kind.ZERO, zeros, long and variable.pollutant),
            (Kind.STUCK, stuck, long and varies),
            (Kind.CALIBRATION, calibration, hourly and variable.pollutant),
            (Kind.SPIKE, spikes, long and varies and not variable.circular),
        ]
        return [(kind, test) for kind, test, applies in tests if applies]

    def in_unit(self, mass: float, variable: str, otherwise: float) -> float:
        """A concentration in µg/m³, in the data's unit."""
        with suppress(InputError):
            return convert(mass, variable, "ug/m3", self.observations.units.get(variable))
        return otherwise

    def not_depleted(self, channel: Channel, series: Series, found: np.ndarray) -> np.ndarray:
        """`found` less the runs near zero that the air explains.

        Other stations are then low too or, for ozone, the station's nitrogen oxides are high.
        """
        if not found.any():
            return found
        data, (peers, others) = self.observations, self.peers(channel)
        oxides = [c for c in data.channels_at(channel.station) if c.instrument.variable == "nox"]
        local = self.panel(oxides if channel.variable == "o3" else [])
        for start, stop in runs(found):
            level, rows = np.median(series.values[start:stop]), series.rows[start:stop]
            if level <= max(DEPLETED * series.quantiles[95], series.quantiles[5]):
                low = (peers.medians(rows) <= peers.quantiles[LOW])[others]
                high = local.medians(rows) > local.quantiles[HIGH]
                found[start:stop] = not (high.any() or 3 * low.sum() >= max(len(low), 1))
        return found

    def peers(self, channel: Channel) -> tuple[_Panel, np.ndarray]:
        """All the series of its variable, and which of them are at other stations."""
        stations = self.observations.stations_with(channel.variable)
        panel = self.panel([Channel(station, channel.variable) for station in stations])
        return panel, np.array([station != channel.station for station in stations])

    def panel(self, channels: Sequence[Channel]) -> _Panel:
        if (key := tuple(channels)) not in self.panels:
            self.panels[key] = _Panel(list(map(self.series, key)), len(self.observations.times))
        return self.panels[key]

    def series(self, channel: Channel) -> Series:
        if channel not in self.unscreened:
            readings = self.observations.values(channel)
            self.unscreened[channel] = Series.of(readings, self.reference_rows)
        return self.unscreened[channel]

    def unconfirmed_jumps(self, channel: Channel, series: Series, found: np.ndarray) -> np.ndarray:
        if not found.any():
            return found
        heights = np.where(series.values == 0, -4, series.score)
        return self.unconfirmed(channel, series, found, heights)

    def unconfirmed(
        self, channel: Channel, series: Series, found: np.ndarray, score: np.ndarray | None
    ) -> np.ndarray:
        """`found` less the runs that other instruments share: in `score`, or else in level."""
        if not found.any():
            return found
        confirmed = self.confirmation(channel, by_level=score is None)
        for start, stop in runs(found):
            rows = series.rows[start:stop]
            if score is None:
                height = series.values[start:stop].max() / max(series.quantiles[99], 1e-12)
                sign, needed = 1, max(1.2, CONFIRMING_SHARE * min(height, rules.FAR_ABOVE))
            else:
                height = max(score[start:stop], key=abs)
                sign = 1 if height > 0 else -1
                needed = max(LEAST_CONFIRMATION, CONFIRMING_SHARE * abs(height))
            found[start:stop] = not confirmed(rows, sign, needed)
        return found

    def confirmation(
        self, channel: Channel, by_level: bool
    ) -> Callable[[np.ndarray, int, float], bool]:
        """Whether another instrument at the station, or the same one at others, shares a peak."""
        here = self.observations.channels_at(channel.station)
        here = [c for c in here if all(describe(one.variable).pollutant for one in (channel, c))]
        apart = np.array([other.instrument != channel.instrument for other in here], bool)
        # Nitric oxide destroys ozone, so the two move in opposite directions.
        ways = np.array([-1 if "o3" in (channel.variable, c.variable) else 1 for c in here])
        local, (peers, others) = self.panel(here), self.peers(channel)

        def confirmed(rows: np.ndarray, sign: int, needed: float) -> bool:
            def shown(panel: _Panel, direction: np.ndarray | int) -> np.ndarray:
                heights = panel.levels(rows).clip(0) if by_level else panel.scores[rows]
                return (direction * heights >= needed).any(axis=0)

            # Two instruments that fall together have more likely lost their power or inlet.
            if (shown(local, sign * ways) & apart & ((sign > 0) | (ways < 0))).any():
                return True
            return shown(peers, sign)[others].sum() >= max(1, math.sqrt(others.sum()) / 3)

        return confirmed
