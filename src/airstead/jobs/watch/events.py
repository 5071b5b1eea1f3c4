"""Changes in the air: those that many stations share, and episodes that pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from airstead.data.observations import Channel
from airstead.data.variables import describe
from airstead.jobs.watch.comparison_stations import (
    FEWEST_STATIONS,
    OFFSET,
    log_levels,
    median_level,
)
from airstead.jobs.watch.departures import MONTH, WEEK, Departures, deviation, trailing_means
from airstead.jobs.watch.detection import CONFIRMING_DAYS, Fault
from airstead.models.training_period import YEAR, day_numbers
from airstead.numerics.learning.ridge import ridge
from airstead.numerics.series.changes import cusum, high_spells
from airstead.numerics.series.pooling import mean_of_present
from airstead.numerics.series.runs import runs

SHARED, EPISODE = "shared", "episode"
ALLOWANCE = 0.8  # standard deviations of a day's level, which the cumulative sum forgives
# The sum's limit, in standard deviations, and as a multiple of its highest trusted value.
LEAST_LIMIT, MARGIN = 18.0, 1.25
AFTERMATH = 2  # times an event's length: the stations need this long to settle after it
OWN_PART = 0.5  # of a shared change, which a station must show itself to be part of the event
LEAST_DEVIATION = 0.05
# An episode has so many days beyond this log ratio and so many standard deviations.
EPISODE_DAYS, EPISODE_SIZE, EPISODE_NOISE = 3, 0.5, 3.0


@dataclass(frozen=True)
class Event:
    """A change in the air, and so no fault of any analyser. Later data can move its dates."""

    variable: str
    stations: tuple[str, ...]
    since: pd.Timestamp
    closed: pd.Timestamp | None  # the first time after it
    kind: str  # shared or episode
    size: float  # a share of the usual level: -0.5 is half of it


class Spell(NamedTuple):
    """The part of an event that one series shows, in days by position."""

    kind: str
    first: int
    end: int | None
    size: float


@dataclass(frozen=True)
class Seasons:
    """The usual log level of a series (first) and of its stations' median, through the year."""

    slopes: np.ndarray  # of `_harmonics`
    deviation: float  # of one day's median from it
    limit: float  # of the cumulative sum

    @classmethod
    def of(cls, starts: pd.DatetimeIndex, means: np.ndarray, whole_year: bool) -> Self:
        levels, design = _levels(means), _harmonics(starts) * [1, whole_year, whole_year]
        if not (read := np.isfinite(levels).all(axis=1)).any():
            return cls(np.full((design.shape[1], 2), np.nan), 1.0, LEAST_LIMIT)
        slopes = ridge(design[read], levels[read], 0.0)
        anomalies = (levels - design @ slopes)[:, 1]
        usual = max(deviation(anomalies), LEAST_DEVIATION)
        highest = max(cusum(side * anomalies / usual - ALLOWANCE).max() for side in (-1, 1))
        return cls(slopes, usual, max(MARGIN * float(highest), LEAST_LIMIT))


def _levels(means: np.ndarray) -> np.ndarray:
    return np.c_[log_levels(means[:, 0]), median_level(means)]


def _harmonics(starts: pd.DatetimeIndex) -> np.ndarray:
    angle = 2 * np.pi * day_numbers(starts) / YEAR
    return np.c_[np.ones(len(angle)), np.sin(angle), np.cos(angle)]


class Anomalies:
    """How far a series and its stations' median lay from their usual levels for the season."""

    def __init__(self, departures: Departures, seasons: Seasons, starts: pd.DatetimeIndex) -> None:
        self._departures, first = departures, departures.watched
        self._usual = _harmonics(starts) @ seasons.slopes
        self._anomalies = _levels(departures.days["means"]) - self._usual
        self._spells: list[tuple[int, int, int | None]] = []
        self.unusual = np.zeros(len(starts), bool)  # as was known at the end of each day
        for side in -1, 1:
            scores = side * self._anomalies[first:, 1] / seasons.deviation - ALLOWANCE
            for since, noticed, end in high_spells(scores, seasons.limit):
                self._spells.append((side, first + since, end and first + end))
                stop = len(starts) if end is None else first + end + AFTERMATH * (end - since)
                # Until the sum has fallen by the limit, the event is not known to be over.
                sums = np.nancumsum(scores[noticed:])
                going = np.maximum.accumulate(np.maximum.accumulate(sums) - sums) <= seasons.limit
                self.unusual[first + noticed : max(stop, first + noticed + going.sum())] = True

    def spells(self, faults: Sequence[Fault]) -> Iterator[Spell]:
        """The series' parts in events."""
        for side, first, end in self._spells:
            own, common = side * mean_of_present(self._anomalies[first:end])
            if own > OWN_PART * common:
                yield self._spell(first, end)
        for change in (fault for fault in faults if fault.shared):
            spell = self._spell(change.since, change.end and change.end[0])
            if spell.size / change.size > OWN_PART:
                yield spell
        yield from _episodes(self._departures)

    def _spell(self, first: int, end: int | None) -> Spell:
        usual = np.exp(self._usual[first:end, 0])
        change = mean_of_present(usual * np.expm1(self._anomalies[first:end, 0]))
        return Spell(SHARED, first, end, float(change / max(usual.mean() - OFFSET, OFFSET)))


def _episodes(departures: Departures) -> Iterator[Spell]:
    """A few days on which a station left its recent level, and some others did not.

    A series with too few comparison stations has its expected value in their place.
    """
    means = departures.days["means"]
    if means.shape[1] <= FEWEST_STATIONS:
        means = np.c_[departures.measured, departures.expected]
    levels = log_levels(means)
    recent = np.roll(trailing_means(levels, MONTH), WEEK, axis=0)
    recent[:WEEK] = np.nan
    moves, departure = levels - recent, departures.error / departures.scale
    for side in -1, 1:
        own, others = side * moves[:, 0], np.sort(side * moves[:, 1:], axis=1)
        calm = others[np.arange(len(own)), np.isfinite(others).sum(axis=1) // 3]
        limit = max(EPISODE_SIZE, EPISODE_NOISE * deviation((own - calm)[: departures.watched]))
        clear = (own - calm > limit) & (own > np.maximum(limit / 2, -calm)) & (side * departure > 0)
        far = own - calm > limit / 2
        far[: departures.watched] = False
        for first, end in runs(far).tolist():
            passed = end < min(len(far), first + CONFIRMING_DAYS)
            if passed and clear[first:end].sum() >= EPISODE_DAYS:
                usual = max(np.exp(recent[first, 0]) - OFFSET, OFFSET)
                change = means[first:end, 0].mean() - usual
                yield Spell(EPISODE, first, end, float(change / usual))


def find_events(
    spells: Iterable[tuple[Channel, Spell]],
    faults: Iterable[tuple[Channel, Fault]],
    starts: pd.DatetimeIndex,
) -> list[Event]:
    """One event for the spells of one kind of instrument that overlap, in order of time.

    A fault, or the return from it, is no episode.
    """
    faulty: dict[Channel, list[range]] = {}
    for channel, fault in faults:
        end = fault.end[0] + MONTH if fault.end else len(starts)
        faulty.setdefault(channel.instrument, []).append(range(fault.since - WEEK, end))
    groups: dict[tuple[str, str, bool], list[list[tuple[Channel, Spell]]]] = {}
    reach: dict[tuple[str, str, bool], int] = {}
    for channel, spell in sorted(spells, key=lambda pair: pair[1].first):
        during_fault = any(spell.first in days for days in faulty.get(channel.instrument, ()))
        if spell.kind == EPISODE and during_fault:
            continue
        key = describe(channel.variable).instrument, spell.kind, spell.size > 0
        if spell.first >= reach.get(key, 0):
            groups.setdefault(key, []).append([])
        groups[key][-1].append((channel, spell))
        reach[key] = max(reach.get(key, 0), spell.end or len(starts))
    events = [_joined(group, starts) for alike in groups.values() for group in alike]
    # A plume can reach one station alone. Clean air cannot.
    events = [e for e in events if len(e.stations) > 1 or (e.kind == EPISODE and e.size > 0)]
    alone = [event for event in events if not any(_within(event, other) for other in events)]
    return sorted(alone, key=lambda event: (event.since, event.variable))


def _joined(group: list[tuple[Channel, Spell]], starts: pd.DatetimeIndex) -> Event:
    """With the median dates and size of the instrument's leading channel."""
    variable = min((channel.variable for channel, _ in group), key=lambda v: (v != "no2", v))
    longest: dict[str, Spell] = {}
    for channel, spell in sorted(group, key=lambda p: (p[1].end or len(starts)) - p[1].first):
        if channel.variable == variable:
            longest[channel.station] = spell
    spells = list(longest.values())
    first = int(np.median([spell.first for spell in spells]))
    end = np.quantile([spell.end or len(starts) for spell in spells], 0.5, method="higher")
    size = float(np.median([spell.size for spell in spells]))
    closed = starts[end] if end < len(starts) else None
    return Event(variable, tuple(sorted(longest)), starts[first], closed, spells[0].kind, size)


def _within(event: Event, other: Event) -> bool:
    """Whether an event began during a wider one, at the same stations and instruments."""
    alike = describe(event.variable).instrument == describe(other.variable).instrument
    during = other.since <= event.since and (other.closed is None or event.since < other.closed)
    own, others = ((len(one.stations), one.kind == SHARED) for one in (event, other))
    return alike and during and others > own and set(event.stations) <= set(other.stations)
