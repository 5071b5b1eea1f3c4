"""The hourly readings that `run` has read, stored in blocks so that a cycle opens only a few."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import tzinfo
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from airstead.data.clock import HOUR, time_zone
from airstead.data.flags import WITHOUT_VALUE, Flag, FlagPeriods
from airstead.data.observations import Channel, Observations, Site
from airstead.data.units import convert
from airstead.data.wording import LONE_STATION
from airstead.errors import InputError
from airstead.jobs.run.state import State
from airstead.readers import times as clock
from airstead.readers.assembly import natural

BLOCK = 32 * 24  # hours
EMPTY = {"values": np.float64(np.nan), "files": np.int32(0), "flags": np.uint8(0)}


@dataclass
class Archive:
    """Hours are counted from 1970: in UTC, or on the wall clock if the times have no zone."""

    state: State
    channels: list[Channel] = field(default_factory=list)  # the columns of each block
    last_hours: list[int] = field(default_factory=list)  # of each channel's last reading
    units: dict[str, str | None] = field(default_factory=dict)
    sites: dict[str, dict[str, Any]] = field(default_factory=dict)
    zone: tzinfo | None = None
    phase: int = 0  # microseconds past the hour of UTC at which the hours start
    first: int = 0
    revision: int = 0  # which counts the changes
    unwatched: int | None = None  # the earliest hour that has changed since `watch` last ran
    blocks: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)
    changed: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, state: State) -> Self:
        if (stored := state.get("archive")) is None:
            return cls(state)
        channels = [Channel(*pair) for pair in stored["channels"]]
        zone = stored["zone"] and time_zone(stored["zone"])
        return cls(state, **stored | {"channels": channels, "zone": zone})

    def save(self) -> None:
        for number in self.changed:
            self.state.put_arrays(f"readings {number}", self.blocks[number], compress=True)
        stored = {k: v for k, v in vars(self).items() if k not in ("state", "blocks", "changed")}
        self.state.put("archive", stored)
        self.changed.clear()

    def emptied(self) -> "Archive":
        self.state.database.execute("DELETE FROM arrays WHERE name LIKE 'readings %'")
        self.state.database.execute("DELETE FROM days")
        return Archive(self.state, revision=self.revision + 1)

    @property
    def end(self) -> int:
        """The hour after the last reading."""
        return max(self.last_hours) + 1

    def hour(self, time: pd.Timestamp) -> int:
        """The first hour that starts at `time` or later."""
        return -((self.phase - time.value // 1000) // clock.HOUR)

    def at(self, hours: Sequence[int]) -> pd.DatetimeIndex:
        times = clock.as_index(np.array(hours, np.int64) * clock.HOUR + self.phase).rename("time")
        return times.tz_localize("UTC").tz_convert(self.zone) if self.zone else times

    def time(self, hour: int) -> pd.Timestamp:
        return self.at([hour])[0]

    def months(self) -> dict[str, tuple[int, int]]:
        """The first hour and the end of each calendar month, within the record."""
        ends = (self.time(hour).tz_localize(None) for hour in (self.first, self.end - 1))
        months = pd.period_range(*ends, freq="M")
        starts = months.start_time.tz_localize(
            self.zone, np.ones(len(months), bool), "shift_forward"
        )
        edges = [self.first, *map(self.hour, starts[1:]), self.end]
        return dict(zip(months.strftime("%Y-%m"), pairwise(edges), strict=True))

    def revision_of(self, start: int, stop: int) -> int:
        """That of the last change on the days of these hours; 0 if they never had readings."""
        query = "SELECT max(revision) FROM days WHERE day BETWEEN ? AND ?"
        days = start // 24, (stop - 1) // 24
        return self.state.database.execute(query, days).fetchone()[0] or 0

    def window(self, start: int, stop: int) -> Observations:
        """These hours, as far as they lie in the record. Series that are empty there stay."""
        start, stop = max(start, self.first), min(stop, self.end)
        order = sorted(range(len(self.channels)), key=lambda k: _place(self.channels[k]))
        values, flags = (self._cells(name, start, stop) for name in ("values", "flags"))
        times = self.at(range(start, stop))
        series = {self.channels[k]: values[:, k] for k in order}
        flagged = np.flatnonzero(flags.any(axis=0))
        return replace(
            Observations.from_series(times, series, self.units),
            sites=self._sites(),
            flag_periods={self.channels[k]: FlagPeriods.of(times, flags[:, k]) for k in flagged},
        )

    def add_sites(self, sites: Mapping[str, Site]) -> None:
        for station, site in sites.items():
            known = {name: value for name, value in asdict(site).items() if value is not None}
            self.sites[station] = self.sites.get(station, {}) | known

    def add(self, readings: Observations, file: int) -> int:
        """Take in one file's readings, and return how many values changed.

        The new value wins, unless only the old one is ratified. An empty cell withdraws a reading
        only if the same file gave it, or if the publisher has rejected it in ratifying.
        """
        self._check_clock(readings.times)
        units = {variable: readings.units[variable] for variable in readings.variables} | self.units
        values = np.transpose(
            [
                convert(
                    readings.values(c), c.variable, readings.units[c.variable], units[c.variable]
                )
                for c in readings.channels
            ]
        )
        flags = np.transpose([readings.flags(channel) for channel in readings.channels])
        start, present = self.hour(readings.times[0]), np.isfinite(values)
        self._check_same_site(readings.channels, values, start, file)
        first = start + int(present.any(axis=1).argmax())
        self.first, self.units = min(self.first, first) if self.channels else first, units
        columns = self._columns(readings.channels, start + _last_rows(present))
        self.revision += 1
        changed = 0
        for number, own, rows in _parts(start, start + len(values)):
            cells = np.arange(BLOCK)[own, None], columns
            changed += self._merge(number, cells, values[rows], flags[rows], file)
        return changed

    def _merge(
        self, number: int, cells: tuple, values: np.ndarray, flags: np.ndarray, file: int
    ) -> int:
        block = self._block(number)
        old, ratified = {name: block[name][cells] for name in EMPTY}, flags & Flag.RATIFIED > 0
        taken = np.isfinite(values) & (ratified | (old["flags"] & Flag.RATIFIED == 0))
        taken |= (old["files"] == file) | (ratified & (flags & WITHOUT_VALUE > 0))
        for name, new in ("values", values), ("files", file), ("flags", flags):
            block[name][cells] = np.where(taken, new, old[name])
        differs = taken & ~np.isclose(values, old["values"], 1e-12, 0, equal_nan=True)
        hours = (number * BLOCK + cells[0].ravel()[differs.any(axis=1)]).tolist()
        self.unwatched = min(filter(None, [self.unwatched, *hours[:1]]), default=None)
        changes = {(hour // 24, self.revision) for hour in hours}
        self.state.database.executemany("REPLACE INTO days VALUES (?, ?)", changes)
        self.changed.add(number)
        return int(differs.sum())

    def _columns(self, channels: list[Channel], last_hours: np.ndarray) -> list[int]:
        """The channels' columns, with new ones added, and their last hours brought up to date."""
        known = {channel: column for column, channel in enumerate(self.channels)}
        for channel, last in zip(channels, last_hours.tolist(), strict=True):
            if (column := known.setdefault(channel, len(known))) == len(self.channels):
                self.channels.append(channel)
                self.last_hours.append(last)
            self.last_hours[column] = max(self.last_hours[column], last)
        return [known[channel] for channel in channels]

    def _block(self, number: int) -> dict[str, np.ndarray]:
        block = self.blocks.get(number) or self.state.get_arrays(f"readings {number}") or {}
        for name, empty in EMPTY.items():
            held = block.get(name, np.full((BLOCK, 0), empty))
            more = len(self.channels) - held.shape[1]
            block[name] = np.hstack([held, np.full((BLOCK, more), empty)]) if more else held
        return self.blocks.setdefault(number, block)

    def _cells(self, name: str, start: int, stop: int) -> np.ndarray:
        return np.vstack([self._block(number)[name][own] for number, own, _ in _parts(start, stop)])

    def _sites(self) -> dict[str, Site]:
        """A list of stations may write 008 for 8."""
        stations = {natural(channel.station): channel.station for channel in self.channels}
        sites: dict[str, dict[str, Any]] = {}
        for listed, known in self.sites.items():
            sites.setdefault(stations.get(natural(listed), listed), {}).update(known)
        return {station: Site(**known) for station, known in sites.items()}

    def _check_clock(self, times: pd.DatetimeIndex) -> None:
        phase = times[0].value // 1000 % clock.HOUR
        if not self.channels:
            self.zone, self.phase = times.tz, phase
        if (self.zone is None) != (times.tz is None):
            raise InputError(
                "Some files state a time zone and others do not. Give --timezone under [reading]."
            )
        if phase != self.phase:
            minutes = (
                pd.Timedelta(microseconds=phase - self.phase) % HOUR // pd.Timedelta(minutes=1)
            )
            raise InputError(f"Its hours start {minutes} minutes after those of the other files.")

    def _check_same_site(
        self, channels: list[Channel], values: np.ndarray, start: int, file: int
    ) -> None:
        """Files of two unnamed stations would overwrite each other."""
        shared = [c for c in channels if c.station == LONE_STATION and c in self.channels]
        if not shared:
            return
        columns = [self.channels.index(channel) for channel in shared]
        old, files = (
            self._cells(n, start, start + len(values))[:, columns] for n in ("values", "files")
        )
        new = values[:, [channels.index(channel) for channel in shared]]
        both = np.isfinite(old + new) & (files != file)
        if both.sum() >= 24 and np.isclose(old[both], new[both], rtol=0.01).mean() < 0.5:
            raise InputError(
                "It names no station, and most of its readings differ from another file's. Add a "
                "column of stations or, if it is a revision, save it under that file's name."
            )


def _parts(start: int, stop: int) -> Iterator[tuple[int, slice, slice]]:
    """Each block of these hours, their rows in it, and those rows counted from `start`."""
    for number in range(start // BLOCK, (stop - 1) // BLOCK + 1):
        first, last = max(start, number * BLOCK), min(stop, (number + 1) * BLOCK)
        own = slice(first - number * BLOCK, last - number * BLOCK)
        yield number, own, slice(first - start, last - start)


def _last_rows(present: np.ndarray) -> np.ndarray:
    return len(present) - 1 - present[::-1].argmax(axis=0)


def _place(channel: Channel) -> tuple:
    """An order that does not depend on the order in which the files came."""
    return natural(channel.station), channel.variable
