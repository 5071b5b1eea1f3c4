"""What a series shows on the two sides of its gaps."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from airstead.numerics.compiling import kernel
from airstead.numerics.series.running import at

FAR = 1e5  # rows: the distance to an edge that is not there


class Gaps(NamedTuple):
    """Some missing rows of a series, each with the nearest rows that have a value."""

    rows: np.ndarray
    before: np.ndarray  # −1 where there is no value before
    after: np.ndarray  # the series' length where there is none after

    @classmethod
    def around(cls, known: np.ndarray, rows: np.ndarray) -> Self:
        readings = np.r_[-1, np.flatnonzero(known), len(known)]
        following = np.searchsorted(readings, rows)
        return cls(rows, readings[following - 1], readings[following])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def distances(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        return (
            np.where(self.before < 0, FAR, self.rows - self.before),
            np.where(self.after >= length, FAR, self.after - self.rows),
        )

    def nearest(self, length: int) -> np.ndarray:
        return np.minimum(*self.distances(length))

    def departure(self, values: np.ndarray) -> np.ndarray:
        """How far a series with no gaps lies from its straight line between the same edges."""
        return values[self.rows] - self.interpolate(values)

    def interpolate(self, values: np.ndarray) -> np.ndarray:
        """The straight line between the edges; level where only one has a value."""
        first, last = at(values, self.before), at(values, self.after)
        first, last = np.where(np.isnan(first), last, first), np.where(np.isnan(last), first, last)
        share = (self.rows - self.before) / (self.after - self.before)
        return first + (last - first) * share.reshape(-1, *[1] * (values.ndim - 1))


def joined_up(values: np.ndarray) -> np.ndarray:
    """A series with straight lines through its holes."""
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else values


@kernel
def fading_sums(values: np.ndarray, span: float, step: int) -> np.ndarray:
    """For each column, the sum of the rows whole `step`s earlier, fading over `span` steps.

    A negative `step` sums the later rows. The row itself is left out.
    """
    sums, memory = np.zeros_like(values), np.float32(np.exp(-1 / span))
    for count in range(abs(step), len(values)):
        row = count if step > 0 else len(values) - 1 - count
        for column in range(values.shape[1]):
            total = memory * sums[row - step, column] + values[row - step, column]
            sums[row, column] = total if abs(total) > 1e-20 else 0  # subnormal numbers are slow
    return sums


def surrounding_mean(
    values: np.ndarray, rows: np.ndarray | slice, span: float, step: int = 1, prior: float = 0.1
) -> np.ndarray:
    """Each column's mean on both sides of `rows`, with weights that fade over `span` steps.

    Missing values are left out. `prior` counts as so many zeros, to which the mean fades in a gap.
    """
    both = np.hstack([np.nan_to_num(values), np.isfinite(values)], dtype=np.float32)
    sums = fading_sums(both, span, step)[rows] + fading_sums(both, span, -step)[rows]
    total, weight = np.hsplit(sums, 2)
    return total / (weight + np.float32(prior))
