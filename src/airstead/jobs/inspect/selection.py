"""The readings that one of `inspect`'s figures shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from airstead.data import patterns
from airstead.data.clock import HOUR
from airstead.data.observations import Channel, Observations
from airstead.data.variables import describe
from airstead.data.wording import named
from airstead.dependence.neighbours import nearest
from airstead.errors import InputError


@dataclass(frozen=True)
class Selection:
    """One variable, at one station or as the mean of several."""

    observations: Observations
    channels: list[Channel]

    @cached_property
    def readings(self) -> pd.Series:
        return self.observations.table[self.channels].mean(axis=1)

    @property
    def quantity(self) -> str:
        return self.observations.quantity(self.channels[0].variable)

    @property
    def in_words(self) -> str:
        (station, variable), count = self.channels[0], len(self.channels)
        where = f" at {named([station], self.observations.sites)}"
        return describe(variable).label + (where if count == 1 else f", mean of {count} stations")

    @cached_property
    def mast(self) -> str | None:
        """The station whose wind is used: the nearest to one station, or else the fullest."""
        data, measured = self.observations, self.readings.notna().to_numpy()
        shared = {s: np.isfinite(self._wind(s)[measured]).sum() for s in data.stations_with("wd")}
        masts = sorted(filter(shared.__getitem__, shared), key=shared.__getitem__, reverse=True)
        if len(self.channels) == 1:
            return nearest(data, self.channels[0].station, masts)
        return next(iter(masts), None)

    def cycles(self) -> dict[str, pd.DataFrame]:
        return patterns.cycles(self.readings, self.observations.step == HOUR)

    def daily_means(self) -> pd.Series:
        return patterns.daily_means(self.readings, self.observations.step == HOUR)

    def rose(self) -> pd.DataFrame:
        if self.mast is None:
            raise InputError(
                f"A rose needs the wind's direction, and the data has none for {self.in_words}. "
                "Add the weather's file, or name its column with --rename, as in --rename DIR=wd."
            )
        return patterns.rose(self.readings.to_numpy(), self._wind(self.mast))

    def _wind(self, station: str) -> np.ndarray:
        """A calm has no direction."""
        direction, speed = (self.observations.values(Channel(station, v)) for v in ("wd", "ws"))
        return np.where(speed == 0, np.nan, direction)
