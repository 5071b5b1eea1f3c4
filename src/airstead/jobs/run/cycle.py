"""What the steps of one cycle share: the readings, the decisions, and the models that it keeps."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airstead.data.observations import Channel, Observations
from airstead.data.review import NUMBERS
from airstead.errors import InputError
from airstead.jobs.ratify import decide
from airstead.jobs.run.archive import Archive
from airstead.jobs.run.settings import Options, Settings
from airstead.jobs.run.state import State, fingerprint
from airstead.numerics.series.runs import overlapping
from airstead.readers.review import Period

MODELS = "models"  # a folder in the state's


@dataclass
class Cycle:
    settings: Settings
    state: State
    archive: Archive
    retrain: bool
    decisions: Sequence[Period]  # the rows of the review table that have one
    suspect: Sequence[Mapping[str, Any]] = ()  # the flags that have none
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @cached_property
    def network(self) -> Observations:
        """The last hour, for the names of all series and the clock."""
        return self.archive.window(self.archive.end - 1, self.archive.end)

    @cached_property
    def excluded(self) -> str:
        """A fingerprint of `exclude` under [reading]."""
        exclusion = self.settings.reading.exclusion
        return fingerprint(exclusion.dropped if exclusion else [])

    def raw(self, start: int, stop: int) -> Observations:
        """The readings of these hours. Series that are empty there stay."""
        window = self.archive.window(start, stop)
        if exclusion := self.settings.reading.exclusion:
            left = exclusion.apply(window)[0].table
            return replace(window, table=left.reindex(columns=window.table.columns))
        return window

    def decided(self, start: int, stop: int, *, without_suspect: bool = True) -> Observations:
        """The readings as the decisions leave them, less those that are flagged."""
        window = self.raw(start, stop)
        values = decide(window, self._decisions_in(start, stop)).values
        origin = self.archive.hour(window.times[0])
        for channel, first, end in self._suspect_in(start, stop) if without_suspect else ():
            values[max(first - origin, 0) : end - origin, window.position(channel)] = np.nan
        return replace(window, table=pd.DataFrame(values, window.times, window.table.columns))

    def fingerprint_of_decided(self, start: int, stop: int) -> str:
        changes = self.archive.revision_of(start, stop), self.excluded
        decisions = list(map(_effect_of, self._decisions_in(start, stop)))
        return fingerprint(changes, decisions, repr(self._suspect_in(start, stop)))

    def _decisions_in(self, start: int, stop: int) -> list[Period]:
        return [self.decisions[k] for k in overlapping(self._decision_hours, start, stop)]

    def _suspect_in(self, start: int, stop: int) -> list[tuple[Channel, int, int]]:
        (first, end), found = self._suspect_hours.T, overlapping(self._suspect_hours, start, stop)
        series = (Channel(self.suspect[k]["station"], self.suspect[k]["variable"]) for k in found)
        return list(zip(series, first[found].tolist(), end[found].tolist(), strict=True))

    @cached_property
    def _decision_hours(self) -> np.ndarray:
        hour, bounds = self.archive.hour, (p.bounds(self.archive.zone) for p in self.decisions)
        hours = [(hour(a) if a else -np.inf, hour(b) if b else np.inf) for a, b in bounds]
        return np.reshape(hours, (-1, 2))

    @cached_property
    def _suspect_hours(self) -> np.ndarray:
        hours = [self.archive.hour(flag[end]) for flag in self.suspect for end in ("from", "to")]
        return np.reshape(hours, (-1, 2))

    def model(self, name: str, options: Options, train: Callable[[Path], object]) -> Path:
        """The model's file, which `train` writes when that is asked for or the options change."""
        models, wanted = self.state.get(MODELS, {}), fingerprint(options, self.state.get("reading"))
        known, folder = models.get(name, {}), self.state.folder / MODELS
        if (
            not self.retrain
            and known.get("options") == wanted
            and (folder / known["file"]).exists()
        ):
            return folder / known["file"]
        folder.mkdir(exist_ok=True)
        # A new name each time leaves the earlier model whole until the cycle is committed.
        train(path := folder / f"{secrets.token_hex(8)}.airstead")
        trained = {"options": wanted, "file": path.name, "revision": self.archive.revision}
        self.state.put(
            MODELS, models | {name: trained | {"hours": [self.archive.first, self.archive.end]}}
        )
        self.notes.append(f"The model of {name} was trained.")
        return path

    def trained(self, name: str) -> dict[str, Any]:
        """The `revision` and the `hours` of the archive when that model was trained."""
        return self.state.get(MODELS)[name]

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """A step that fails is reported, and the others still run."""
        try:
            yield
        except InputError as error:
            self.failures.append(f"{name}: {error}")
        except sqlite3.Error:
            raise
        except Exception as error:  # noqa: BLE001  nobody is there, and the page must still appear
            self.failures.append(f"{name}: It stopped with {error!r}. Please report this.")


def _effect_of(period: Period) -> tuple:
    """The cells that bear on the readings."""
    where = period.station, period.variable, period.start, period.end, period.raised
    return *where, period.kind, period.decision, *map(period.cells.get, NUMBERS)


def remove_leftovers(settings: Settings, state: State) -> None:
    """Remove replaced models, and the unfinished files of a cycle that was killed."""
    used = {model["file"] for model in state.get(MODELS, {}).values()}
    models = (file for file in (state.folder / MODELS).glob("*.airstead") if file.name not in used)
    folders = state.folder / MODELS, settings.output
    for file in [
        *models,
        *(file for folder in folders for file in folder.glob(".airstead-*.part")),
    ]:
        file.unlink(missing_ok=True)
