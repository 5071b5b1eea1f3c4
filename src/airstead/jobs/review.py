"""Writing findings to a review table, without losing the decisions that it already holds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from airstead.data.clock import moment
from airstead.data.files import check_destination, write_table
from airstead.data.observations import Observations
from airstead.data.review import EVENT, NUMBERS, REJECT, SILENT, review_table
from airstead.data.variables import describe
from airstead.data.wording import listed
from airstead.errors import InputError
from airstead.numerics.series.runs import overlapping
from airstead.readers.batch import NotDataError
from airstead.readers.conventions import Conventions
from airstead.readers.documents import open_file
from airstead.readers.plain.headers import fold
from airstead.readers.plain.sheets import sheets_of
from airstead.readers.review import Period, read_review

Row = Mapping[str, Any]

MOST_VARIABLES_NAMED = 3  # in one finding


def save_review(
    findings: pd.DataFrame, path: str | Path, network: Observations, inputs: Iterable[Path] = ()
) -> None:
    """Write `findings`. The rows that a person has filled in at `path` stay, in their place."""
    path = check_destination(path, inputs)
    try:
        periods = read_review(path) if path.exists() and _has_decisions(path) else []
    except InputError as error:
        problem = f"{path} may hold decisions, which would be lost. {error.message}"
        raise InputError(problem) from error
    write_table(Edits(edited_rows(periods), network).table_with(findings), path)


def for_people(findings: pd.DataFrame) -> pd.DataFrame:
    """Rows of a review table, with what is wrong early enough to show on a narrow screen."""

    def in_words(variables: str, kind: str, finding: str) -> str:
        labels = [describe(name).label for name in variables.split(", ")]
        subject = f"{len(labels)} series" if len(labels) > MOST_VARIABLES_NAMED else listed(labels)
        if kind == EVENT:  # its finding starts with its own kind, such as "episode: "
            finding = finding.partition(": ")[2]
        return f"{subject}{':' * (kind == SILENT)} {finding}"

    words = list(map(in_words, findings["variable"], findings["kind"], findings["finding"]))
    return findings.assign(finding=words)[["station", "finding", "kind", "from", "to"]]


def edited_rows(periods: Iterable[Period]) -> list[Period]:
    """The rows with a decision, a name or a reason."""
    return [p for p in periods if p.decision or p.cells.get("by") or p.cells.get("reason")]


class _Edit(NamedTuple):
    period: Period
    start: pd.Timestamp | None
    end: pd.Timestamp | None
    raised: pd.Timestamp | None

    def is_about(self, finding: Row) -> bool:
        """Whether it is the finding's own row, perhaps with other times."""
        if self.raised:
            return self.raised == finding.get("raised")
        return self.period.kind == finding["kind"] and pd.isna(finding.get("raised"))

    def answers(self, finding: Row) -> bool:
        """Whether it is about a finding that it overlaps, or decides on all of its readings."""
        start, end, decision = self.start, self.end, self.period.decision
        since, until = finding["from"], None if pd.isna(finding["to"]) else finding["to"]
        within = (not start or start <= since) and (not end or bool(until and until <= end))
        general = decision == REJECT or bool(decision and not self.period.kind)
        return self.is_about(finding) or (within and general)


class Edits:
    """The rows that a person has filled in, and the findings that they answer."""

    def __init__(self, periods: Sequence[Period], network: Observations) -> None:
        self.zone = zone = network.times.tz
        self.edits = [
            _Edit(p, *p.bounds(zone), moment(p.raised, zone, p.source) if p.raised else None)
            for p in periods
        ]
        alike: dict[tuple, list[int]] = defaultdict(list)  # rows that cover the same series
        for number, p in enumerate(periods):
            alike[p.station, p.variable, p.event, bool(p.raised)].append(number)
        numbers: dict[tuple[str, str], list[int]] = defaultdict(list)
        for some in alike.values():
            period, records = periods[some[0]], filter(None, (network, network.daily))
            channels = {channel for record in records for channel in period.found_in(record)}
            for key in [(EVENT, period.variable)] if period.event else channels:
                numbers[key] += some
        self.by_series = {key: [self.edits[n] for n in sorted(numbers[key])] for key in numbers}
        self.spans = {
            key: np.array([_seconds(edit.start, edit.end) for edit in edits])
            for key, edits in self.by_series.items()
        }

    def answering(self, finding: Row) -> list[_Edit]:
        station = EVENT if finding["kind"] == EVENT else finding["station"]
        if (key := (station, finding["variable"].split(", ")[0])) not in self.by_series:
            return []
        near = overlapping(self.spans[key], *_seconds(finding["from"], finding["to"]))
        return [edit for n in near if (edit := self.by_series[key][n]).answers(finding)]

    def decision(self, finding: Row) -> str:
        return next((edit.period.decision for edit in self.answering(finding)), "")

    def unanswered(self, findings: Iterable[Row]) -> list[dict[str, Any]]:
        """The findings that no row answers, and what a flag has grown by since its row."""
        left = []
        for finding in findings:
            ends = [edit.end for edit in self.answering(finding)]
            is_flag = pd.isna(finding.get("raised")) and finding["kind"] not in (EVENT, SILENT)
            if not ends:
                left.append(dict(finding))
            elif is_flag and all(ends) and finding["to"] > max(filter(None, ends)):
                left.append({**finding, "from": max(filter(None, ends))})
        return left

    def table_with(self, findings: pd.DataFrame) -> pd.DataFrame:
        """The edited rows, and then the other findings. An alarm that has ended closes its row."""
        if not self.edits:
            return findings
        rows = findings.to_dict("records")
        kept = {id(edit): _as_row(edit.period, self.zone) for edit in self.edits}
        for finding in rows:
            for edit in self.answering(finding):
                if edit.raised and not edit.end and edit.is_about(finding):
                    kept[id(edit)]["to"] = finding["to"]
        left = map(_with_text_times, self.unanswered(rows))
        table = review_table([*kept.values(), *left], self.zone)
        return table.reindex(columns=list(dict.fromkeys([*findings.columns, *table.columns])))


def _seconds(start: pd.Timestamp | None, end: pd.Timestamp | None) -> tuple[float, float]:
    """An open end is infinite."""
    return (
        start.timestamp() if isinstance(start, pd.Timestamp) else -np.inf,
        end.timestamp() if isinstance(end, pd.Timestamp) else np.inf,
    )


def _as_row(period: Period, zone: tzinfo | None) -> dict[str, Any]:
    row: dict[str, Any] = {name: text or None for name, text in period.cells.items()}
    row["from"], row["to"] = period.bounds(zone)
    if period.raised:
        row["raised"] = moment(period.raised, zone, period.source).isoformat()
    return row | {name: period.number(name) for name in NUMBERS}


def _with_text_times(finding: Row) -> Row:
    """A person's further columns come as text, so the findings' must too."""
    further = {name: cell for name, cell in finding.items() if name not in ("from", "to", *NUMBERS)}
    return {**finding, **{name: _text(cell) for name, cell in further.items()}}


def _text(cell: Any) -> str | None:
    if pd.isna(cell):
        return None
    return cell.isoformat() if isinstance(cell, pd.Timestamp) else str(cell)


def _has_decisions(path: Path) -> bool:
    """A file that cannot be opened as a table holds none."""
    with suppress(NotDataError):
        for document in open_file(path, path.name, True):
            columns = sheets_of(document, Conventions())[0].columns
            return "decision" in (fold(name) for name, _ in columns)
    return False
