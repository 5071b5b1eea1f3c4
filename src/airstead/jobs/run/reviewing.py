"""The review table of `run`, which a person may edit at any time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from airstead.data.files import write_table
from airstead.errors import InputError
from airstead.jobs.review import edited_rows
from airstead.jobs.run.archive import Archive
from airstead.jobs.run.settings import Settings
from airstead.jobs.run.state import State, fingerprint
from airstead.readers.review import Period, check_period, read_review


@dataclass(frozen=True)
class ReviewFile:
    path: Path
    archive: Archive
    edited: list[Period]
    modified: int | None  # when it was read
    problem: str = ""

    @classmethod
    def of(cls, settings: Settings, archive: Archive) -> Self:
        """While the file is missing or unreadable, the rows that were last read from it hold."""
        path, state = settings.review, archive.state
        if (modified := _modified(path)) is None:
            return cls(path, archive, _stored(state), modified)
        try:
            edited = edited_rows(read_review(path, settings.reading.conventions.date_order))
            for period in edited:
                check_period(period, archive.zone)
        except InputError as error:
            problem = f"The earlier decisions hold. {error}"
            return cls(path, archive, _stored(state), modified, problem)
        state.put("decisions", list(map(vars, edited)))
        return cls(path, archive, edited, modified)

    def write(self, table: pd.DataFrame) -> None:
        """Replace the file, unless it is current, is unreadable or was saved during the cycle."""
        state = self.archive.state
        content = fingerprint(pd.util.hash_pandas_object(table).sum())
        current = state.get("review") == {"modified": self.modified, "content": content}
        if not (current or self.problem) and _modified(self.path) == self.modified:
            write_table(table, self.path)
            state.put("review", {"modified": _modified(self.path), "content": content})


def _stored(state: State) -> list[Period]:
    return [Period(**row) for row in state.get("decisions", [])]


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
