"""Reading a review table, also after a spreadsheet has rewritten its dates and numbers."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from airstead.data.clock import moment
from airstead.data.files import from_text_cell
from airstead.data.observations import Channel, Observations, names
from airstead.data.review import COLUMNS, CORRECT, DECISIONS, EVENT, NUMBERS
from airstead.data.wording import counted
from airstead.errors import InputError, unknown_name
from airstead.readers.conventions import Conventions
from airstead.readers.documents import Document, files_in, open_file
from airstead.readers.plain.headers import fold, read_header, standard_name
from airstead.readers.plain.numbers import as_text, whole
from airstead.readers.plain.sheets import Sheet, frame_sheet, sheets_of
from airstead.readers.plain.stamps import read_stamps

Review: TypeAlias = str | PathLike[str] | pd.DataFrame

ALL = ("", "*", "all")
LARGEST_GAIN = 100  # a larger one has lost its decimal point in a spreadsheet
UNNAMED = "the table of periods"
_ROLES = {"station": "station", "variable": "variable", "start": "from", "end": "to"}
_TIMES = ("from", "to", "raised")


@dataclass(frozen=True)
class Period:
    """One row. Empty text stands for all stations, all variables or an open end."""

    source: str  # the file's name
    station: str
    variable: str
    start: str  # ISO 8601, included
    end: str  # excluded
    kind: str = ""
    decision: str = ""
    raised: str = ""  # only an alarm has this time
    cells: Mapping[str, str] = field(default_factory=dict)  # the whole row, by column

    def __str__(self) -> str:
        start = self.start[:16].replace("T", " ") or "the start"
        what = f"{self.variable or 'all variables'} at {self.station or 'all stations'}"
        return f"The row of {self.source} for {what} from {start}"

    @property
    def event(self) -> bool:
        return self.kind == EVENT

    def named_channels(self, observations: Observations) -> list[Channel]:
        """The series that its cells name. It is an error if the data lacks a name."""
        stations, variables = observations.stations, observations.variables
        if self.station not in ALL:
            stations = _stations(observations, self.station)
        if self.variable not in ALL:
            given = [self.variable] if self.variable in variables else names(self.variable)
            variables = [
                observations.variable(name if name in variables else standard_name(name))
                for name in given
            ]
        return [Channel(station, variable) for station in stations for variable in variables]

    def channels(self, observations: Observations) -> list[Channel]:
        """The measured series that it covers. An alarm covers all channels of its instrument."""
        named = self.named_channels(observations)
        if not self.raised:
            return [channel for channel in named if channel in observations]
        instruments = {channel.instrument for channel in named}
        stations = dict.fromkeys(channel.station for channel in named)
        nearby = (channel for station in stations for channel in observations.channels_at(station))
        return [channel for channel in nearby if channel.instrument in instruments]

    def found_in(self, observations: Observations) -> list[Channel]:
        """`channels`, or none if the data lacks a name: one table serves many sets of files."""
        try:
            return self.channels(observations)
        except InputError:
            return []

    def unknown_in(self, observations: Observations) -> str:
        """Which of its names neither the hourly nor the daily series have; empty if none."""
        if observations.daily and self.found_in(observations.daily):
            return ""
        try:
            self.channels(observations)
        except InputError as error:
            return error.message
        return ""

    def bounds(self, zone: tzinfo | None) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
        """Its start and end on the data's clock."""
        return _bounds(self.start, self.end, zone, self.source)

    def rows(self, times: pd.DatetimeIndex) -> slice:
        return slice(*(when and times.searchsorted(when) for when in self.bounds(times.tz)))

    def number(self, column: str) -> float:
        """A gain or an offset, with a decimal point or comma; NaN where the cell is empty."""
        if not (text := self.cells.get(column, "")):
            return math.nan
        try:
            number = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self} has the {column} '{text}'. Write a number, such as 1.25.")
        if column.startswith("gain") and not 0 < number < LARGEST_GAIN:
            raise InputError(
                f"{self} has the {column} {text}. Give a factor above 0 and below {LARGEST_GAIN}, "
                "such as 1.25 for an analyser that reads 20% low."
            )
        return number


def read_review(review: Review, date_order: str | None = None) -> list[Period]:
    """The rows of a review table or a plain table of periods, or the alarms in `watch`'s JSON."""
    if isinstance(review, pd.DataFrame):
        return list(_rows(frame_sheet(review, UNNAMED), date_order))
    files = files_in(Path(review).expanduser())
    documents = (document for file in files for document in open_file(file, file.name, True))
    return [period for document in documents for period in _periods(document, date_order)]


def check_period(period: Period, zone: tzinfo | None) -> None:
    """Refuse a row whose times or numbers cannot be applied on this clock."""
    start, end = period.bounds(zone)
    for first, last in ("gain", "gain_end"), ("offset", "offset_end"):
        ramps = not math.isnan(period.number(last)) and period.number(last) != period.number(first)
        if period.decision == CORRECT and ramps and not (start and end):
            raise InputError(
                f"{period} has a {last}, but an open end. Give the times of the two calibrations "
                "in from and to."
            )


@lru_cache(maxsize=2**16)  # each step of a cycle asks for those of every row
def _bounds(
    first: str, last: str, zone: tzinfo | None, source: str
) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
    start, end = (moment(when, zone, f"In {source},") if when else None for when in (first, last))
    if start and end and end <= start:
        raise InputError(
            f"{source} has a period from {first} to {last}, which holds no time. Its end is not "
            "included: give the first good time there."
        )
    return start, end


def _stations(observations: Observations, cell: str) -> list[str]:
    """A spreadsheet takes a code such as 001001 for a number, and drops its zeros."""
    codes = [s for s in observations.stations if s.isdecimal() and s.lstrip("0") == whole(cell)]
    if cell not in observations.stations and len(codes) == 1:
        return codes
    return observations.choose_stations(cell if cell in observations.stations else whole(cell))


def _periods(document: Document, date_order: str | None) -> Iterator[Period]:
    if document.head.lstrip().startswith(("{", "[")):
        return _alarms(document)
    sheets = sheets_of(document, Conventions())
    blocks = (sheet for sheet in sheets if sheet.name == sheets[0].name)  # as from joined tables
    return (period for block in blocks for period in _rows(block, date_order))


def _alarms(document: Document) -> Iterator[Period]:
    try:
        for alarm in json.loads(document.utf8)["alarms"]:
            since = alarm.get("since") or alarm["raised"]
            cells = alarm["station"], alarm["variable"], since, alarm.get("closed")
            station, variable, start, end = ("" if cell is None else str(cell) for cell in cells)
            kind, raised = alarm.get("kind") or "", alarm.get("raised") or since
            yield Period(document.name, station, variable, start, end, kind, raised=raised)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{document.name} is not a list of alarms ({error}). Give the JSON of watch, "
            "or rows of station, variable, from and to."
        ) from error


def _rows(sheet: Sheet, date_order: str | None) -> Iterator[Period]:
    if sheet.broken_rows:
        raise InputError(
            f"{sheet.name} has {counted(sheet.broken_rows, 'row')} with more cells than its "
            f"header. Put quotes around text and numbers that hold a '{sheet.separator}'."
        )
    columns = _columns(sheet)
    timed = [name for name in _TIMES if name in columns]
    written = [text for name in timed for text in columns[name]]
    stamps = iter(_iso(written, sheet.name, date_order))
    for name in timed:
        columns[name] = [next(stamps) for _ in columns[name]]
    for row in zip(*columns.values(), strict=True):
        cells = dict(zip(columns, row, strict=True))
        where = [cells.get(name, "") for name in _ROLES.values()]
        if any(where):
            kind, decision = (cells.get(name, "").casefold() for name in ("kind", "decision"))
            station, variable, start, end = where
            raised = cells.get("raised", "")
            yield _checked(
                Period(sheet.name, station, variable, start, end, kind, decision, raised, cells)
            )


def _columns(sheet: Sheet) -> dict[str, list[str]]:
    """Each column's text, under its standard name if it has one."""
    headers = [name for name, _ in sheet.columns]
    standard = {fold(name): name for name in (*COLUMNS, "raised")}
    titles = [standard.get(fold(header), header) for header in headers]
    roles = ["end" if fold(h) == "closed" else read_header(h, {}).role for h in headers]
    for role, name in _ROLES.items():
        if name not in titles and role in roles:
            titles[roles.index(role)] = name
    if not {"from", "to"} <= set(titles) or not {"station", "variable"} & set(titles):
        raise InputError(
            "A table of periods needs the columns station, variable, from and to, but "
            f"{sheet.name} has {', '.join(headers) or 'none'}."
        )
    return {
        title: [from_text_cell(text) for text in as_text(cells).to_pylist()]
        for title, (_, cells) in zip(titles, sheet.columns, strict=True)
    }


def _iso(written: list[str], source: str, date_order: str | None) -> list[str]:
    if not any(written):
        return written
    stamps = read_stamps(as_text([*written]), source, date_order).iso()
    for text, time in zip(written, stamps, strict=True):
        if text and not time:
            raise InputError(f"'{text}' in {source} is not a time. Write 2018-04-01T07:00.")
    return stamps


def _checked(period: Period) -> Period:
    if period.decision not in ("", *DECISIONS):
        problem = unknown_name("decision", period.decision, DECISIONS).message
        raise InputError(f"{period} cannot be applied. {problem}")
    if period.decision == CORRECT and period.variable in ALL:
        raise InputError(f"{period} says correct, but names no variable. Name it.")
    if period.decision == CORRECT and not any(period.cells.get(name) for name in NUMBERS):
        raise InputError(f"{period} says correct, but has no gain and no offset. Give one or both.")
    return period
