"""One series without its gaps, and what is usual for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import median_filter

from airstead.numerics.percentiles import percentiles

MEDIAN_WINDOW = 7  # readings: the running median then ignores a run of three
LOW, HIGH = 35, 60  # the percentiles below and above which a series counts as low and high
FEWEST_READINGS = 48  # that show what is usual
FEWEST_REFERENCE_READINGS = 500  # before a given time, or else the later ones count too


@dataclass(frozen=True)
class Series:
    rows: np.ndarray  # of the record, at which there is a reading
    values: np.ndarray
    usual: slice  # the readings from which its statistics come

    @classmethod
    def of(cls, readings: np.ndarray, reference_rows: int = 0) -> Self:
        rows = np.flatnonzero(np.isfinite(readings))
        before = int(rows.searchsorted(reference_rows))
        usual = slice(before if before >= FEWEST_REFERENCE_READINGS else None)
        return cls(rows, readings[rows], usual)

    @property
    def long_enough(self) -> bool:
        return len(self.values) >= FEWEST_READINGS

    @cached_property
    def quantiles(self) -> dict[int, float]:
        """By percentage."""
        percentages = 5, LOW, 50, HIGH, 95, 99
        found = percentiles(self.values[self.usual], *percentages)
        return dict(zip(percentages, found, strict=True))

    @cached_property
    def resolution(self) -> float:
        """The smallest usual change from one reading to the next."""
        changes = np.abs(np.diff(self.values[self.usual]))
        return percentiles(changes[changes > 0], 5)[0] if changes.any() else 0.0

    def root(self, values: np.ndarray) -> np.ndarray:
        """On this scale, a series varies about as much at high levels as at low ones."""
        shift = max(abs(self.quantiles[50]) / 4, 4 * self.resolution)
        return np.sqrt(np.maximum(values - min(self.quantiles[5], 0) + shift, 0))

    @cached_property
    def departure(self) -> np.ndarray:
        """From the running median, on the scale of `root`."""
        root = self.root(self.values)
        return root - median_filter(root, MEDIAN_WINDOW, mode="nearest")

    @cached_property
    def scales(self) -> dict[int, float]:
        """High percentiles of the size of `departure`, each at least two steps of resolution."""
        middle = self.quantiles[50]
        [least] = np.diff(self.root(np.array([middle, middle + 2 * self.resolution])))
        percentages = 90, 99
        found = percentiles(np.abs(self.departure[self.usual]), *percentages)
        return {p: max(size, least, 1e-12) for p, size in zip(percentages, found, strict=True)}

    @property
    def score(self) -> np.ndarray:
        """Each departure over their 99th percentile."""
        return self.departure / self.scales[99]
