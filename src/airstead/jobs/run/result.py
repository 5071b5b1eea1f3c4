"""What `run` returns: the network's status after one cycle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from airstead.data.observations import Observations
from airstead.data.result import Result
from airstead.data.review import SILENT
from airstead.data.units import unit_label
from airstead.data.wording import counted, listed
from airstead.jobs.review import for_people
from airstead.jobs.run.estimates import VirtualSensor

MOST_SHOWN = 20  # new findings, in the terminal


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Status(Result):
    """What is new, what is wrong now, and what the virtual sensors and forecasts say.

    Attributes
    ----------
    new : DataFrame
        The alarms, flags and silent series that no earlier cycle reported.
    open : DataFrame
        Those without a decision that still last, and the flags of the last week.
    events : DataFrame
        The changes in the air that :func:`watch` has found.
    skipped : mapping
        Each bad file that is still in the data's folders, with the reason.
    """

    drawn_by: ClassVar[str] = "run"

    recent: Observations  # the last days
    written: pd.Timestamp  # by the computer's clock
    new: pd.DataFrame
    open: pd.DataFrame
    events: pd.DataFrame
    undecided: int  # rows of the review table
    sensors: tuple[VirtualSensor, ...]
    forecasts: Mapping[str, Result]
    read: tuple[str, ...]
    values: int  # that the files added, revised or withdrew
    skipped: Mapping[str, str]

    @property
    def until(self) -> pd.Timestamp:
        """The end of the last hour that has a reading."""
        return self.recent.times[-1] + self.recent.step

    def answer(self) -> str:
        lines = [
            f"New: {_counts(self.new)}." if len(self.new) else "Nothing is new.",
            f"Open: {_counts(self.open)}." if len(self.open) else "Nothing is open.",
        ]
        if standing := [sensor.channel.label() for sensor in self.sensors if sensor.reason]:
            lines.append(f"A virtual sensor stands in for {listed(standing)}.")
        read = f"{counted(len(self.read), 'file')} with {counted(self.values, 'new value')}"
        return (
            f"{' '.join(lines)}\nThe readings reach {self.until:%Y-%m-%d %H:%M}. The cycle of "
            f"{self.written:%Y-%m-%d %H:%M %Z} read {read if self.read else 'no file'}."
        )

    def to_frame(self) -> pd.DataFrame:
        """The open findings, as rows of a review table."""
        return self.open.copy()

    def overview(self) -> pd.DataFrame:
        return for_people(self.new.head(MOST_SHOWN))

    def details(self) -> str:
        more = len(self.new) - MOST_SHOWN
        return f"The review table has {more:,} more that are new." if more > 0 else ""

    @property
    def estimates(self) -> pd.DataFrame:
        """Each virtual sensor in the last hour, and why it stands in for its analyser."""
        rows = [
            sensor.channel._asdict()
            | sensor.recent.iloc[-1].to_dict()
            | {"unit": unit_label(sensor.unit), "standing_in": bool(sensor.reason)}
            | {"reason": sensor.reason or None}
            for sensor in self.sensors
        ]
        return pd.DataFrame(rows)

    def _fields(self) -> dict[str, object]:
        return {
            "written": self.written,
            "until": self.until,
            "new": self.new,
            "open": self.open,
            "events": self.events,
            "undecided": self.undecided,
            "virtual_sensors": self.estimates,
            "forecasts": {name: result.answer() for name, result in self.forecasts.items()},
            "read": self.read,
            "skipped": [{"file": file, "reason": why} for file, why in self.skipped.items()],
        }


def _counts(findings: pd.DataFrame) -> str:
    alarms = int(findings["raised"].notna().sum()) if "raised" in findings else 0
    silent = int((findings.kind == SILENT).sum())
    counts = {"alarm": alarms, "outage": silent, "flag": len(findings) - alarms - silent}
    return listed(counted(count, noun) for noun, count in counts.items() if count)
