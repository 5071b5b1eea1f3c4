"""A plan: the instruments to retire, and the errors of their proxies."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from airstead.data.observations import Channel
from airstead.data.result import Result, figure
from airstead.data.units import unit_label
from airstead.data.variables import describe
from airstead.data.wording import counted, station_label
from airstead.jobs.plan.inventory import Inventory, spelled
from airstead.jobs.plan.protection import REASONS
from airstead.jobs.plan.replacement import Replacement, error_of
from airstead.models.indicators import Epa, Fairmode
from airstead.models.skill import Skill

MOST_PROTECTED_NAMED = 5  # for each reason: the page and the JSON list them all
MOST_TOLD = 24  # retired instruments, in the answer
COLUMNS = [
    *("station", "instrument", "variable", "unit", "mean", "capture"),
    *(field.name for field in fields(Skill)),
    *("relative_bias", "linear_rmse"),
    *(f"fairmode_{field.name}" for field in fields(Fairmode)),
    *(f"epa_{field.name}" for field in fields(Epa)),
    *("near_limit", "inputs", "command"),
]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Plan(Result):
    """`retired` is the start of `curve`, and `replacements` holds a proxy for each series lost."""

    drawn_by: ClassVar[str] = "plan"

    inventory: Inventory
    costs: dict[Channel, float]
    priced: bool  # or else each instrument costs 1
    staying: dict[Channel, str]  # the instruments that could not go, and why
    curve: pd.DataFrame
    retired: tuple[Channel, ...]
    falls_short: bool  # of `retire` or `budget`, since protected instruments stay
    replacements: tuple[Replacement, ...]
    near_limits: pd.DataFrame
    rules: str

    @property
    def saving(self) -> float:
        return float(sum(self.costs[instrument] for instrument in self.retired))

    @property
    def total_cost(self) -> float:
        return float(sum(self.costs.values()))

    @property
    def error(self) -> float:
        """The proxies' held-out RMSE, as a share of the readings' standard deviation."""
        return error_of(self.replacements)

    @property
    def retired_near_limits(self) -> list[Channel]:
        near = {channel.instrument for channel in self._near}
        return [instrument for instrument in self.retired if instrument in near]

    @property
    def protected(self) -> dict[Channel, str]:
        """The instruments that stay unless they are released, each with its reason."""
        return {instrument: why for instrument, why in self.staying.items() if why in REASONS}

    @property
    def mean_name(self) -> str:
        return "annual mean" if self.inventory.checks_a_year else "period's mean"

    def answer(self) -> str:
        if self.curve.empty:
            return f"No instrument can go. {self._protected_in_words()}"
        if not self.retired:
            first = Channel(*self.curve.loc[0, ["station", "instrument"]])
            return f"No instrument need go. The first that could is {self._in_words([first])}."
        first, last = self.inventory.later.times[[0, -1]]
        worst = max(self.replacements, key=lambda one: np.nan_to_num(abs(one.relative_bias)))
        saving = f", which saves {figure(self.saving)} of {figure(self.total_cost)}" * self.priced
        lines = [
            f"Retire {len(self.retired)} of {len(self.costs)} instruments{saving}: "
            f"{self._in_words(list(self.retired))}."
            + " That saves less than was asked, but no more can go."
            * self.falls_short,
            f"From {first:%Y-%m-%d} to {last:%Y-%m-%d}, proxies that had learned from earlier "
            f"readings of the others had an RMSE of {self.error:.0%} of the readings' standard "
            f"deviation. The worst bias of the {self.mean_name} was {worst.relative_bias:+.1%}, "
            f"for {worst.target.label()}. That period also helped to choose these instruments, so "
            "allow for somewhat larger errors.",
        ]
        if useless := [one.target for one in self.replacements if one.skill.r2 <= 0]:
            lines.append(f"No proxy can replace {spelled(useless)}: a constant did as well.")
        if near := self.retired_near_limits:
            lines.append(
                f"Near or over a limit of {self.rules}: {spelled(near)}. A proxy's estimates do "
                "not count as measurements."
            )
        if self.protected:
            lines.append(self._protected_in_words())
        return "\n".join(lines)

    def details(self) -> str:
        commands = "The report, the JSON and the saved table give each proxy's fit command."
        return commands if self.retired else ""

    def to_frame(self) -> pd.DataFrame:
        """A row for each retired series, with its proxy's scores and the command that makes it."""
        rows = [self._row(one) for one in self.replacements]
        for row in rows:
            row["inputs"] = ",".join(row["inputs"])
            if row["epa"]:
                row["epa"]["missed"] = ", ".join(row["epa"]["missed"])
            for name in "fairmode", "epa":
                row |= {f"{name}_{key}": value for key, value in (row[name] or {}).items()}
        table = pd.DataFrame(rows, columns=COLUMNS)
        return table.astype({"fairmode_passes": "boolean", "epa_passes": "boolean"})

    def overview(self) -> pd.DataFrame:
        table = pd.DataFrame(
            {
                "station": one.target.station,
                "series": describe(one.target.variable).label,
                "unit": unit_label(one.unit),
                "mean": one.mean,
                "RMSE": one.skill.rmse,
                "linear RMSE": one.linear_rmse,
                "R²": one.skill.r2,
                "bias of mean": f"{figure(one.skill.bias)} ({one.relative_bias:+.1%})",
                "FAIRMODE": one.fairmode and _verdict(one.fairmode),
                "EPA": one.epa and _verdict(one.epa),
                "near a limit": one.target in self._near,
            }
            for one in self.replacements
        )
        return table.dropna(axis=1, how="all")

    @cached_property
    def _near(self) -> set[Channel]:
        return set(map(Channel, self.near_limits.station, self.near_limits.variable))

    def _protected_in_words(self) -> str:
        by_reason = {why: [i for i, w in self.protected.items() if w == why] for why in REASONS}
        sentences = [
            f"{counted(len(some), 'instrument')} must stay because {'each' if some[1:] else 'it'} "
            f"{why}: {spelled(some, MOST_PROTECTED_NAMED)}."
            for why, some in by_reason.items()
            if some
        ]
        if "release" not in self.origin.options:
            sentences.append("To let one go all the same, name it with --release.")
        return " ".join(sentences)

    def _in_words(self, instruments: list[Channel]) -> str:
        stations: dict[str, list[str]] = {}
        for instrument in instruments[:MOST_TOLD]:
            stations.setdefault(self.inventory.label(instrument), []).append(
                station_label(instrument.station, self.inventory.observations.sites)
            )
        more = len(instruments) - MOST_TOLD
        kinds = [f"{label} at {', '.join(at)}" for label, at in stations.items()]
        return "; ".join(kinds + [f"and {more} more"] * (more > 0))

    def _row(self, one: Replacement) -> dict[str, Any]:
        return {
            **one.target._asdict(),
            "instrument": one.target.instrument.variable,
            "unit": one.unit,
            "mean": one.mean,
            "capture": one.capture,
            **asdict(one.skill),
            "relative_bias": one.relative_bias,
            "linear_rmse": one.linear_rmse,
            "fairmode": one.fairmode and asdict(one.fairmode),
            "epa": one.epa and asdict(one.epa),
            "near_limit": one.target in self._near,
            "inputs": one.input_names,
            "command": one.command,
        }

    def _fields(self) -> dict[str, Any]:
        held_out = self.inventory.later.times
        retired = set(self.retired)
        kept = (i for i in self.inventory.instruments if i not in retired)
        return {
            "saving": self.saving,
            "total_cost": self.total_cost,
            "error": self.error,
            "held_out": {"first": held_out[0], "last": held_out[-1]},
            "retired": self.curve[["station", "instrument", "cost"]][: len(self.retired)],
            "proxies": [self._row(one) for one in self.replacements],
            "kept": [
                {"station": i.station, "instrument": i.variable, "reason": self.staying.get(i)}
                for i in kept
            ],
            "curve": self.curve,
            "near_limits": self.near_limits,
        }


def _verdict(test: Fairmode | Epa) -> str:
    verdict = "pass" if test.passes else "fail"
    return f"{test.indicator:.2f} {verdict}" if isinstance(test, Fairmode) else verdict
