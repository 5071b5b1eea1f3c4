"""Which groups of columns the others can stand in for, under a linear-Gaussian model.

The model is fitted on earlier rows and scored on later ones. Dropping a group sweeps it out of the
precision matrix, which refits every regression on the columns that remain.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from airstead.numerics.completion import distinct_rows
from airstead.numerics.series.pooling import mean_of_present

# Each column is taken to drift by this share of its variance, so no regression relies on a
# single near copy.
DRIFT = 0.05
EM_ROUNDS = 3
WILDEST = 10.0  # standard deviations: one wild reading must not decide a choice
FEWEST_ROWS = 20  # earlier and later, for a column's error to count
WIDE = 160  # columns, past which products in single precision save much time
CELLS_AT_ONCE = 250_000  # of the holes' covariances, so that they stay in the processor's cache
FLAT = 1e-9  # a variance that is only rounding


@dataclass
class Sweep:
    """A kept column's row of `operator` is the precision's; a dropped one's gives its residual."""

    operator: np.ndarray
    moments: np.ndarray  # of what `operator` makes of the later rows
    variances: np.ndarray  # of the later rows; NaN for a column that cannot be scored
    dropped: np.ndarray

    @classmethod
    def of(cls, earlier: np.ndarray, later: np.ndarray) -> Self:
        """From rows with holes, in any units."""
        rows = np.concatenate([earlier, later], dtype="f4" if earlier.shape[1] > WIDE else "f8")
        rows -= np.nan_to_num(mean_of_present(rows))
        spread = np.sqrt(mean_of_present(rows**2))
        rows /= np.where(np.fmax.reduce(rows) > np.fmin.reduce(rows), spread, np.nan)
        old, new = rows[: len(earlier)], rows[len(earlier) :]
        rows -= np.nan_to_num(mean_of_present(old))
        rows.clip(-WILDEST, WILDEST, out=rows)

        # To begin with, each hole is independent of its row.
        incomplete = Incomplete.of(old)
        known, ridge = incomplete.known, DRIFT * np.eye(rows.shape[1])
        precision = np.linalg.inv(
            known.T @ known / len(old) + np.diag(np.isnan(old).mean(axis=0)) + ridge
        )
        for _ in range(EM_ROUNDS):
            precision = np.linalg.inv(incomplete.expected_moments(precision) + ridge)
        moments = precision @ Incomplete.of(new).expected_moments(precision) @ precision
        enough = np.minimum(*(np.isfinite(part).sum(axis=0) for part in (old, new))) >= FEWEST_ROWS
        variances = np.nan_to_num(mean_of_present((new - mean_of_present(new)) ** 2)).astype(float)
        variances[~enough | (variances < FLAT)] = np.nan
        return cls(precision, moments, variances, np.zeros(len(precision), bool))

    @property
    def errors(self) -> np.ndarray:
        """Each dropped column's mean squared error on the later rows, over their variance."""
        return np.where(self.dropped, self.moments.diagonal().clip(0) / self.variances, 0)

    def added_losses(self, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What dropping each row of `groups` would add to the sum of `errors` times `weights`.

        That is its own errors, and the growth in those of the columns dropped before.
        """
        weights = np.nan_to_num(weights / self.variances)
        blocks = groups[:, :, None], groups[:, None, :]
        inverse, moments = np.linalg.inv(self.operator[blocks]), self.moments[blocks]
        own = (inverse @ moments * inverse).sum(axis=-1)
        links, shared = (
            table[np.flatnonzero(self.dropped)[:, None], groups[:, None, :]]
            for table in (self.operator, self.moments)
        )
        shift = links @ inverse
        growth = np.einsum("gdk,gdk->gd", shift @ moments - 2 * shared, shift)
        return (own * weights[groups]).sum(axis=-1) + growth @ weights[self.dropped]

    def drop(self, group: np.ndarray) -> None:
        inverse = np.linalg.inv(self.operator[np.ix_(group, group)])
        shift = self.operator[:, group] @ inverse  # how much of the group's rows each row loses
        shift[group] -= inverse
        self.operator -= shift @ self.operator[group]
        self.moments -= shift @ self.moments[group]
        self.moments -= self.moments[:, group] @ shift.T
        self.dropped[group] = True


@dataclass
class Block:
    """Some of the columns, modelled apart from the rest. Blocks may overlap."""

    sweeps: Sequence[Sweep]
    groups: Mapping[int, np.ndarray]  # the block's columns for each group that it holds, by number
    own: Sequence[int]  # the groups whose losses it decides; each group is the own of one block

    @cached_property
    def _scored(self) -> np.ndarray:
        return np.isfinite([sweep.variances for sweep in self.sweeps]).sum(axis=0)

    @cached_property
    def _weights(self) -> np.ndarray:
        shares = np.zeros(len(self._scored))
        for group in self.groups.values():
            shares[group] = 1 / len(group)
        return shares / self._scored.clip(1)

    def losses(self, left: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
        """What dropping each of its own groups would add, for those that are `left`."""
        by_size: dict[int, list[int]] = {}
        for number in filter(left.__getitem__, self.own):
            by_size.setdefault(len(self.groups[number]), []).append(number)
        for numbers in by_size.values():
            alike = np.array([self.groups[number] for number in numbers])
            added = sum(sweep.added_losses(alike, self._weights) for sweep in self.sweeps)
            yield numbers, added + np.mean(self._scored[alike] == 0, axis=1)

    def drop(self, number: int) -> None:
        for sweep in self.sweeps:
            sweep.drop(self.groups[number])


def holders(blocks: Sequence[Block]) -> dict[int, list[Block]]:
    """The blocks that hold each group."""
    found: dict[int, list[Block]] = {}
    for block in blocks:
        for number in block.groups:
            found.setdefault(number, []).append(block)
    return found


def cheapest_first(blocks: Sequence[Block], gains: Sequence[float]) -> list[int]:
    """Drop the groups one by one, each time the one that adds least loss for its gain.

    A group's loss is the mean of its columns' errors, over the sweeps that can score them. Where
    none can, the loss is the whole variance. A group leaves every block that holds it, so no two
    are each dropped because of the other. The sweeps are used up.
    """
    holding, changed = holders(blocks), blocks
    losses, left = np.zeros(len(gains)), np.ones(len(gains), bool)
    weights, order = 1 / np.array(gains, float), []
    while left.any():
        for block in changed:
            for numbers, added in block.losses(left):
                losses[numbers] = added
        order.append(best := int(np.argmin(losses * weights)))
        left[best], losses[best], changed = False, np.inf, holding[best]
        for block in changed:
            block.drop(best)
    return order


class _Holes(NamedTuple):
    """Some rows that each lack equally many columns."""

    rows: np.ndarray
    lost: np.ndarray  # each set of those columns (down)
    which: np.ndarray  # each row's set


@dataclass(frozen=True)
class Incomplete:
    """Rows with holes, in batches whose holes can be solved for together."""

    known: np.ndarray  # with zeros in the holes
    holes: Sequence[_Holes]

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        patterns, which = distinct_rows(np.isnan(rows))
        order, holes = np.argsort(which, kind="stable"), []
        sizes = patterns.sum(axis=1)[which[order]]
        for size in np.unique(sizes[sizes > 0]):
            alike = order[sizes == size]
            batches = min(len(alike) * size**2 // CELLS_AT_ONCE + 1, len(alike))
            for batch in np.array_split(alike, batches):
                used, own = np.unique(which[batch], return_inverse=True)
                holes.append(_Holes(batch, patterns[used].nonzero()[1].reshape(-1, size), own))
        return cls(np.nan_to_num(rows), holes)

    def expected_moments(self, precision: np.ndarray) -> np.ndarray:
        """The mean of x xᵀ, with each hole at its distribution given the rest of its row.

        Holes at their means alone would make a column with many of them look easy to predict.
        """
        filled, spread = self.known.copy(), np.zeros(precision.size)
        pulls = filled @ precision.astype(filled.dtype)
        for rows, lost, which in self.holes:
            blocks = len(precision) * lost[:, :, None] + lost[:, None]
            covariances, cells = np.linalg.inv(precision.take(blocks)), (rows[:, None], lost[which])
            filled[cells] = -np.einsum("ri,rij->rj", pulls[cells], covariances[which])
            shares = np.bincount(which)[:, None, None] * covariances
            spread += np.bincount(blocks.ravel(), shares.ravel(), len(spread))
        return (filled.T @ filled + spread.reshape(precision.shape)) / len(filled)
