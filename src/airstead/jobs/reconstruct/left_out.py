"""The check of an estimate made for other stations: each measuring station, hidden in turn."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pandas as pd

from airstead.data.wording import listed
from airstead.models.comparison import Comparison, amount, percent, skill_table, versus
from airstead.models.intervals import Intervals
from airstead.models.skill import Skill
from airstead.readers.assembly import natural

NOTED_SHARE = 0.1  # of a station's readings: fewer suspect ones are not worth a note
FEW_STATIONS = 4


@dataclass(frozen=True, eq=False)
class LeftOut:
    pooled: Comparison  # a sample of every station's intervals, one station after another
    baselines: dict[str, Skill]  # on the same intervals, the simplest first
    stations: pd.DataFrame  # each one's scores, `mean` reading, `simple` RMSE and `suspect` share

    @classmethod
    def of(cls, table: pd.DataFrame, intervals: Intervals, level: float) -> Self:
        """`table` has the columns station, measured and suspect, and one for each baseline."""
        measured, suspect = table.measured.to_numpy(), table.suspect.to_numpy()
        others = table.drop(columns=["station", "measured", "suspect"])
        simple = {str(name): column.to_numpy() for name, column in others.items()}

        def scores(rows: np.ndarray) -> dict[str, float]:
            part, simplest = intervals.take(rows), next(iter(simple.values()))[rows]
            skill = Skill.of(measured[rows], part.value, part.lower[0], part.upper[0], level)
            return asdict(skill) | {
                "mean": measured[rows].mean(),
                "simple": Skill.of(measured[rows], simplest).rmse,
                "suspect": suspect[rows].mean(),
            }

        groups = table.groupby("station", sort=False).indices
        stations = [{"station": s, **scores(groups[s])} for s in sorted(groups, key=natural)]
        return cls(
            Comparison.of(table.index, measured, intervals, level),
            {name: Skill.of(measured, estimates) for name, estimates in simple.items()},
            pd.DataFrame(stations),
        )

    @property
    def skill(self) -> Skill:
        return self.pooled.skill

    def table(self, name: str) -> pd.DataFrame:
        """The scores under `name`, and the baselines'."""
        return skill_table({name: self.skill, **self.baselines})

    def in_words(self, unit: str, instruments: bool = True) -> str:
        """`instruments` says whether the hidden stations kept their other instruments."""
        hidden = "from training" if instruments else "with all its instruments"
        lasting = amount(float(np.sqrt(np.mean(self.stations.bias**2))), unit)
        return (
            f"At the {len(self.stations)} measuring stations, each hidden {hidden}, "
            f"{self.pooled.in_words(unit)} A station's mean was typically off by {lasting}.\n"
            f"Its RMSE is {versus(self.skill, self.baselines)}."
        )

    def fields(self) -> dict[str, object]:
        """The keys of `--json`."""
        return {
            "validation": asdict(self.skill) | {"level": self.pooled.level},
            "baselines": skill_table(self.baselines),
            "left_out": self.stations,
        }

    def cautions(self) -> list[str]:
        notes = []
        if len(self.stations) <= FEW_STATIONS:
            notes.append(
                f"The check and the intervals rest on {len(self.stations)} stations. At one that "
                "is unlike them, errors can be larger."
            )
        if (doubted := self.stations[self.stations.suspect >= NOTED_SHARE]).size:
            shares = ", ".join(f"{s.station} ({s.suspect:.0%})" for s in doubted.itertuples())
            notes.append(
                f"For this share of their readings, some stations stood far from the others for "
                f"days on end: {shares}. Those readings are scored, but not trained on. If an "
                "analyser was faulty, drop the period with --exclude."
            )
        if better := [n for n, skill in self.baselines.items() if skill.rmse < self.skill.rmse]:
            notes.append(f"At the hidden stations, {listed(better)} did better.")
        if self.skill.coverage < self.pooled.level - 0.1:
            notes.append(
                f"The {percent(self.pooled.level)} interval was too narrow at the hidden stations: "
                "they differ in ways that their other readings do not show."
            )
        return notes
