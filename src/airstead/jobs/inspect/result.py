"""What `inspect` returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_args

import pandas as pd

from airstead.data.clock import HOUR
from airstead.data.observations import Channel, Names, Observations
from airstead.data.result import Result
from airstead.data.variables import describe
from airstead.data.wording import LONE_STATION, capture_in_words, counted, listed, named
from airstead.errors import InputError, unknown_name
from airstead.jobs.inspect.selection import Selection
from airstead.jobs.options import resolve_targets

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind = Literal["capture", "cycles", "rose", "calendar"]

MOST_VARIABLES_NAMED = 15
MOST_SUSPECT_NAMED = 3  # series
LEADING = "no2", "o3", "pm25", "pm10"  # the pollutants that most often exceed a limit


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Inspection(Result):
    """What a record holds.

    Attributes
    ----------
    series : DataFrame
        A row of statistics for each series. Its capture is the share of the whole record's
        intervals that have a reading, from 0 to 1.
    gaps : DataFrame
        The longest gaps.
    """

    drawn_by = "inspection"

    observations: Observations
    series: pd.DataFrame
    gaps: pd.DataFrame

    @property
    def records(self) -> list[Observations]:
        """The observations, and after hourly ones any daily series that stand beside them."""
        return records_of(self.observations)

    @property
    def leading_variables(self) -> list[str]:
        """The pollutants, with those that most often exceed a limit first; or else all."""
        held = [v for v in self.series["variable"].unique() if not describe(v).circular]
        pollutants = [v for v in (*LEADING, *held) if v in held and describe(v).pollutant]
        return list(dict.fromkeys(pollutants)) or held

    def select(self, target: str | None = None, station: Names | None = None) -> Selection:
        """One variable's readings, by default the leading one's at all its stations."""
        target = target or next(iter(self.leading_variables), "wd")
        data = self.observations.at_step_of(target, station)
        channels = resolve_targets(data, target, station)
        if len({c.variable for c in channels}) > 1 or describe(channels[0].variable).circular:
            raise InputError(f"--target is {target}. Name one variable that is not a direction.")
        return Selection(data, channels)

    def plot(
        self, kind: Kind = "capture", target: str | None = None, station: Names | None = None
    ) -> "Figure":
        """Draw one of the page's figures.

        Parameters
        ----------
        kind : {"capture", "cycles", "rose", "calendar"}, default "capture"
            The capture by day; the daily, weekly and monthly cycles; the pollution rose; or the
            calendar of daily means.
        target : str, optional
            The variable, such as ``"no2"``. By default, the leading pollutant, or for the capture
            every series.
        station : str or list of str, optional
            The stations, whose mean is drawn. By default, all that measure the variable.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> found = airstead.inspect(airstead.simulate(stations=2, days=30).observations)
        >>> len(found.plot("cycles", "no2", station="sim1").axes)
        3
        """
        if kind not in get_args(Kind):
            raise unknown_name("figure", str(kind), get_args(Kind))
        return import_module("airstead.report.inspection").figure(self, kind, target, station)

    def answer(self) -> str:
        data, stations = self.observations, self.series["station"].nunique()
        labels = [describe(variable).label for variable in self.series["variable"]]
        where = "one station" if stations == 1 else f"{stations:,} stations"
        steps = self.series["step_hours"].value_counts(sort=False).items()
        series = listed(f"{count:,} {'hourly' if step == 1 else 'daily'}" for step, count in steps)
        stamp = "%Y-%m-%d %H:%M" if data.step == HOUR else "%Y-%m-%d"
        sentences = [
            f"{series} series at {where}, from "
            f"{data.times[0]:{stamp}} to {data.times[-1]:{stamp}} ({data.times.tz or 'no zone'}): "
            f"{listed(labels, MOST_VARIABLES_NAMED)}.",
            f"Their capture is {capture_in_words(self.series['capture'].mean())}.",
        ]
        for gap in self.gaps.head(1).itertuples():
            length = f"{gap.hours / 24:,.0f} days" if gap.hours >= 48 else f"{gap.hours:.0f} h"
            label = Channel(gap.station, gap.variable).label(LONE_STATION)
            sentences.append(f"The longest gap is {length} of {label}, from {gap.start:{stamp}}.")
        if dropped := self.dropped:
            sentences.append(
                f"Reading dropped {counted(dropped.total(), 'value')}: {_listed(dropped)}."
            )
        sentences += self._remarks()
        kinds = Counter((source.format, source.clock) for source in data.sources)
        read_as = (
            f"{kind}{f' ({clock})' if clock else ''} × {n}" for (kind, clock), n in kinds.items()
        )
        return " ".join(sentences) + (f"\nRead as: {'; '.join(read_as)}." if kinds else "")

    def _remarks(self) -> Iterator[str]:
        measured = set(self.series["station"])
        if listed_only := [s for s in self.observations.unmeasured_stations if s not in measured]:
            yield f"There are coordinates but no readings for {named(listed_only)}."
        if "suspect" in self.series and (total := self.series["suspect"].sum()):
            rows = self.series[self.series["suspect"] > 0].nlargest(MOST_SUSPECT_NAMED, "suspect")
            most = (
                f"{row.suspect:,} of {Channel(row.station, row.variable).label(LONE_STATION)}"
                for row in rows.itertuples()
            )
            yield (
                f"{counted(total, 'reading')} look{'s' * int(total == 1)} suspect"
                f"{':' if rows['suspect'].sum() == total else ', among them'} {listed(most)}. "
                "`airstead check` lists them."
            )

    @property
    def dropped(self) -> Counter[str]:
        """The number of values that reading dropped, by reason."""
        return sum((Counter(source.dropped) for source in self.observations.sources), Counter())

    def files(self) -> pd.DataFrame:
        """What was understood of each file."""
        rows = [
            (
                source.name,
                source.format,
                source.clock,
                source.kept,
                _listed(Counter(source.dropped)),
            )
            for source in self.observations.sources
        ]
        return pd.DataFrame(rows, columns=["file", "format", "clock", "kept", "dropped"])

    def to_frame(self) -> pd.DataFrame:
        return self.series.copy()

    def overview(self) -> pd.DataFrame:
        shown = self.series[
            ["station", "variable", "unit", "count", "capture", "mean", "min", "max"]
        ]
        return shown.assign(
            capture=shown["capture"].map(capture_in_words),
            **{"longest gap (h)": self.series["longest_gap_hours"]},
            **self.series.filter(["suspect"]),
        )

    def _fields(self) -> dict[str, Any]:
        data = self.observations
        return {
            "timezone": data.times.tz,
            "step_hours": data.step // HOUR,
            "series": self.series,
            "gaps": self.gaps,
            "sites": data.sites,
            "sources": [vars(source) for source in data.sources],
            "dropped": self.dropped,
        }


def records_of(observations: Observations) -> list[Observations]:
    days = observations.days()
    return [observations] if days is None or days is observations else [observations, days]


def _listed(dropped: Counter[str]) -> str:
    return ", ".join(f"{count:,} ({reason})" for reason, count in (+dropped).most_common())
