"""Estimates set beside the readings that they stand for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pandas as pd

from airstead.data.clock import SATURDAY, wall_clock
from airstead.data.result import figure
from airstead.data.wording import listed
from airstead.models.intervals import Intervals
from airstead.models.skill import Skill

TRAINING_SHARE = 0.7  # of the target's readings, the earliest (Zaidan et al. 2019, section 4.2)
CALIBRATION_LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def split_row(known: np.ndarray) -> int:
    """The first row after the earliest 70% of those that the mask `known` marks."""
    rows = np.flatnonzero(known)
    return int(rows[int(TRAINING_SHARE * len(rows))])


def levels_for(level: float) -> list[float]:
    """The user's level first, then the others that the calibration plot needs."""
    return list(dict.fromkeys([level, *CALIBRATION_LEVELS]))


@dataclass(frozen=True, eq=False)
class Comparison:
    series: pd.DataFrame  # measured, value, lower, upper and extrapolated, by time
    level: float
    skill: Skill
    calibration: pd.DataFrame  # level and coverage

    @classmethod
    def of(
        cls, times: pd.DatetimeIndex, measured: np.ndarray, intervals: Intervals, level: float
    ) -> Self:
        """Compare a intervals that holds the intervals of `levels_for(level)`."""
        levels = levels_for(level)
        skills = [
            Skill.of(measured, intervals.value, lower, upper, share)
            for share, lower, upper in zip(levels, intervals.lower, intervals.upper, strict=True)
        ]
        columns = {
            "measured": measured,
            "value": intervals.value,
            "lower": intervals.lower[0],
            "upper": intervals.upper[0],
            "extrapolated": intervals.extrapolated,
        }
        calibration = pd.DataFrame({"level": levels, "coverage": [s.coverage for s in skills]})
        calibration = calibration.sort_values("level", ignore_index=True)
        return cls(pd.DataFrame(columns, times), level, skills[0], calibration)

    @property
    def pairs(self) -> pd.DataFrame:
        """The intervals that have both a reading and an estimate, with the error."""
        both = self.series.dropna(subset=["measured", "value"])
        return both.assign(error=both.value - both.measured)

    def in_brief(self) -> dict[str, object]:
        """The estimates' number, mean and width, and their scores where there are readings."""
        series, skill = self.series.dropna(subset="value"), self.skill
        return {
            "rows": len(series),
            "mean": series.value.mean(),
            "width": (series.upper - series.lower).mean(),
            "extrapolated": series.extrapolated.sum(),
            **({"rmse": skill.rmse, "coverage": skill.coverage} if skill.rows else {}),
        }

    def cycles(self) -> pd.DataFrame:
        """Mean reading and estimate by `days` (weekdays or weekends) and local `hour`."""
        pairs = self.pairs
        clock = wall_clock(pairs.index)
        days = np.where(clock.day_of_week < SATURDAY, "weekdays", "weekends")
        means = pairs[["measured", "value"]].groupby([days, clock.hour]).mean()
        return means.rename_axis(["days", "hour"]).reset_index()

    def in_words(self, unit: str) -> str:
        """The error and the coverage, as the end of a sentence."""
        skill = self.skill
        r2 = f", R² {skill.r2:.2f}" if np.isfinite(skill.r2) else ""
        return (
            f"it was off by {amount(skill.mae, unit)} on average (RMSE {figure(skill.rmse)}{r2}), "
            f"and its {percent(self.level)} interval held {skill.coverage:.0%} of the readings."
        )


def amount(number: float, unit: str) -> str:
    return f"{figure(number)} {unit}".rstrip()


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def skill_table(skills: Mapping[str, Skill], label: str = "method") -> pd.DataFrame:
    """One row of scores for each name."""
    return pd.DataFrame([{label: name, **asdict(skill)} for name, skill in skills.items()])


def versus(ours: Skill, baselines: Mapping[str, Skill]) -> str:
    """How the RMSE compares, as in `12% below that of the mean (9.1)`."""
    return listed(
        f"{_against(ours.rmse, skill.rmse)} that of {name} ({figure(skill.rmse)})"
        for name, skill in baselines.items()
    )


def _against(ours: float, theirs: float) -> str:
    if ours > 2 * theirs:
        return "more than twice"
    change = ours / theirs - 1 if theirs else 0
    if abs(change) < 0.005:
        return "the same as"
    return f"{abs(change):.0%} {'below' if change < 0 else 'above'}"
