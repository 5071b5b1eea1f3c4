"""Artificial gaps that are shaped like a series' real ones, to train on and to check with."""

from typing import NamedTuple, Self

import numpy as np

from airstead.jobs.fill.panel import NEIGHBOUR, SAME_INSTRUMENT, SAME_STATION, Panel
from airstead.models.training_set import NEVER_HELD_OUT
from airstead.numerics.series.runs import runs

LONGEST_DAYS = 60  # in a short record, an eighth of the readings
LIKE_THE_REAL = 0.75  # the share of hidden readings that lie in copies of real gaps
# A real gap is an outage of the station, or of the network, where over this share of their
# series are down too. Fewer are a coincidence, which the record has in all places already.
OUTAGE_SHARE = 1 / 3
FOLDS = 4
MOST_BETWEEN = 2  # intervals that are never hidden, between one gap and the next


class ArtificialGaps(NamedTuple):
    """Gaps that follow each other through the record. One fold of them is hidden at a time."""

    folds: np.ndarray  # of each time, or `NEVER_HELD_OUT`
    down: np.ndarray  # for each cell of the panel, whether it is hidden with that time's gap

    @classmethod
    def of(cls, panel: Panel, random: np.random.Generator) -> Self:
        """Most are copies of real gaps, together with whatever else was down in them.

        The others hide only the target's instrument, in equal shares for each octave of lengths.
        """
        times, (sources, ends) = len(panel.values), runs(~panel.known).T
        longest = max(min(LONGEST_DAYS * panel.calendar.per_day, panel.known.sum() // 8), 1)
        real, other = (ends - sources).clip(max=longest), np.arange(1, longest + 1)
        # The root keeps one long outage from crowding out many short ones.
        shares = np.r_[
            LIKE_THE_REAL * np.sqrt(real) / np.sqrt(real).sum(),
            (1 - LIKE_THE_REAL) / other / (1 / other).sum(),
        ]
        lengths = np.r_[real, other]
        drawn = random.choice(len(lengths), times, p=shares / lengths / (shares / lengths).sum())
        spans = lengths[drawn] + random.integers(0, MOST_BETWEEN, times, endpoint=True)
        gap = np.searchsorted(spans.cumsum(), np.arange(times), "right")
        within = np.arange(times) - (spans.cumsum() - spans)[gap]
        folds = np.where(within < lengths[drawn[gap]], gap % FOLDS, NEVER_HELD_OUT)

        down = np.tile(panel.roles == SAME_INSTRUMENT, (times, 1))
        copied = (drawn[gap] < len(real)) & (folds != NEVER_HELD_OUT)
        original = drawn[gap[copied]]
        # Of a gap that is too long to copy whole, a part is taken at random.
        skipped = random.random(times)[gap[copied]] * (ends - sources - real)[original]
        down[copied] = _outages(panel, sources[original] + skipped.astype(int) + within[copied])
        return cls(folds, down)

    def hide(self, values: np.ndarray, fold: int) -> np.ndarray:
        return np.where(self.down & (self.folds == fold)[:, None], np.float32(np.nan), values)


def _outages(panel: Panel, rows: np.ndarray) -> np.ndarray:
    """The missing cells in `rows`, less those that have nothing to do with the target's gaps."""
    missing = np.isnan(panel.values[rows])
    for columns in panel.roles == SAME_STATION, panel.roles >= NEIGHBOUR:
        part = missing[:, columns]
        missing[:, columns] = part & (part.sum(axis=1) > OUTAGE_SHARE * columns.sum())[:, None]
    return missing
