"""A network's instruments: which are in service, and which have a record to be judged on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from airstead.data.network import subsampled
from airstead.data.observations import Channel, Names, Observations, names
from airstead.data.variables import describe
from airstead.data.wording import MOST_LISTED, listed
from airstead.errors import InputError, unknown_name
from airstead.models.comparison import split_row
from airstead.models.schema import FEWEST_READINGS
from airstead.readers.plain.headers import standard_name

YEAR_DAYS = 365
LEAST_EARLIER_DAYS = 330  # to learn from, before a whole year can be spared for the check
FEWEST_LATER = 30  # readings to check on


@dataclass(frozen=True)
class Inventory:
    """An instrument is named as a channel is: `nox@8` measures NO, NO₂ and NOx at station 8."""

    observations: Observations
    held_from: int  # the first row of the check
    instruments: dict[Channel, list[Channel]]  # the series in service, by instrument

    @classmethod
    def of(cls, observations: Observations) -> Self:
        """A series is in service if it has a reading in the second half of the check."""
        known = observations.table.notna().to_numpy()
        rows = np.flatnonzero(known.any(axis=1))
        observations = observations.rows(slice(rows[0], rows[-1] + 1))
        known = known[rows[0] : rows[-1] + 1]
        held_from = len(known) - YEAR_DAYS * observations.steps_per_day
        if held_from < LEAST_EARLIER_DAYS * observations.steps_per_day:
            held_from = split_row(known.any(axis=1))
        lately = known[(held_from + len(known)) // 2 :].any(axis=0)
        instruments: dict[Channel, list[Channel]] = {}
        for channel, in_service in zip(observations.channels, lately, strict=True):
            if in_service:
                instruments.setdefault(channel.instrument, []).append(channel)
        return cls(observations, held_from, instruments)

    @cached_property
    def earlier(self) -> Observations:
        return self.observations.rows(slice(self.held_from))

    @cached_property
    def subsample(self) -> Observations:
        """A sample of the earlier rows."""
        return subsampled(self.earlier, self.earlier.times)

    @cached_property
    def later(self) -> Observations:
        return self.observations.rows(slice(self.held_from, None))

    @property
    def checks_a_year(self) -> bool:
        return len(self.later.times) >= YEAR_DAYS * self.observations.steps_per_day

    @property
    def stopped(self) -> list[Channel]:
        every = dict.fromkeys(channel.instrument for channel in self.observations.channels)
        return [instrument for instrument in every if instrument not in self.instruments]

    def channels(self, instruments: Iterable[Channel]) -> list[Channel]:
        return [channel for instrument in instruments for channel in self.instruments[instrument]]

    def is_weather(self, instrument: Channel) -> bool:
        return describe(self.instruments[instrument][0].variable).weather

    def has_record(self, channel: Channel) -> bool:
        """Whether it has enough varying readings to learn from, and to check on."""
        earlier, later = np.split(self.observations.values(channel), [self.held_from])
        return _varies(earlier, FEWEST_READINGS) and _varies(later, FEWEST_LATER)

    def label(self, instrument: Channel) -> str:
        """As pages print it: `NO/NO₂/NOx`."""
        return "/".join(describe(c.variable).label for c in self.instruments[instrument])

    def named(self, given: Names | None) -> Iterator[Channel]:
        """The instruments that `o3@35`, `o3` (everywhere) or `35` (the whole station) mean."""
        observations = self.observations
        for name in [given] if given in observations.stations else names(given):
            kind, at, station = str(name).partition("@")
            if name in observations.stations:
                yield from self.matching(str(name), None)
            elif at or self._kind(kind):
                yield from self.matching(station or None, kind or None)
            else:
                try:
                    yield from self.matching(kind, None)
                except InputError as error:
                    known = [*self._kinds, *observations.stations]
                    raise unknown_name("instrument or station", kind, known) from error

    def matching(self, station: str | None, name: str | None) -> list[Channel]:
        """The instruments of the kind `name` at `station`, where None stands for all."""
        home = None if station is None else self.observations.station(station)
        kind = None if name is None else self._kind(name)
        if name is not None and kind is None:
            raise unknown_name("instrument", name, self._kinds)
        channels = self.observations.channels_at(home) if home else self.observations.channels
        here = dict.fromkeys(channel.instrument for channel in channels)
        found = [instrument for instrument in here if kind in (None, instrument.variable)]
        if not found:
            kinds = ", ".join(instrument.variable for instrument in here)
            raise InputError(f"Station {home} has no {name} instrument. It has: {kinds}.")
        return [instrument for instrument in found if instrument in self.instruments]

    @cached_property
    def _kinds(self) -> dict[str, str]:
        """Each variable's instrument, and each instrument under its own name."""
        kinds = {v: describe(v).instrument for v in self.observations.variables}
        return {kind: kind for kind in kinds.values()} | kinds

    def _kind(self, name: str) -> str | None:
        """`NO2`, `nitrogen dioxide` and `NO/NO₂/NOx` all mean `nox`."""
        kinds = {spelling.casefold(): kind for spelling, kind in self._kinds.items()}
        parts = [name] if name.casefold() in kinds else map(standard_name, name.split("/"))
        found = {kinds.get(part.strip().casefold()) for part in parts}
        return found.pop() if len(found) == 1 else None


def spelled(instruments: Iterable[Channel], most: int = MOST_LISTED) -> str:
    """For a sentence, as users type them: `o3@8, nox@16 and 3 more`."""
    return listed((instrument.name() for instrument in instruments), most)


def _varies(values: np.ndarray, fewest: int) -> bool:
    readings = values[np.isfinite(values)]
    return len(readings) >= fewest and bool(np.ptp(readings))
