"""Find the files that are new or changed, and read each on its own into the archive."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from airstead.data.clock import DAY, window
from airstead.data.observations import Observations, Site
from airstead.data.wording import listed
from airstead.errors import InputError
from airstead.jobs.run.archive import Archive
from airstead.jobs.run.settings import Settings
from airstead.jobs.run.state import State, file_digest, fingerprint
from airstead.readers.assembly import assemble
from airstead.readers.conventions import Conventions
from airstead.readers.documents import HIDDEN_PREFIXES, File
from airstead.readers.impossible import LONG_GAP, MOST_STRAY_DAYS
from airstead.readers.reading import Request, batches_of

UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".crdownload")  # uploads in progress


class Found(NamedTuple):
    modified: int  # nanoseconds
    path: str  # from the folder of the settings, so that the whole folder can be moved
    size: int


@dataclass
class Arrivals:
    archive: Archive
    read: list[str] = field(default_factory=list)
    values: int = 0  # that were added, revised or withdrawn
    skipped: dict[str, str] = field(default_factory=dict)  # all bad files that are still there
    notes: list[str] = field(default_factory=list)

    def skipped_in_words(self) -> list[str]:
        return [
            f"Skipped {file}. {re.sub(rf'^{re.escape(file)} ', 'It ', reason)}"
            for file, reason in self.skipped.items()
        ]


def take_in(settings: Settings, state: State) -> Arrivals:
    """Read the files in the order in which they were written, so that a revision comes last."""
    present = {found.path: found for found in _scan(settings)}
    arrivals = Arrivals(Archive.of(state))
    _follow_reading_options(settings.reading, present, arrivals)
    known = set(state.database.execute("SELECT modified, path, size FROM files"))
    for found in sorted(set(present.values()) - known):
        _take(found, settings, arrivals)
    arrivals.archive.save()
    bad = state.database.execute("SELECT path, problem FROM files WHERE problem IS NOT NULL")
    arrivals.skipped = {path: problem for path, problem in bad if path in present}
    return arrivals


def _scan(settings: Settings) -> Iterator[Found]:
    """`files_in` would take ten times as long over a folder with years of hourly files."""
    own, home = (
        {os.path.normpath(path) for path in settings.own_paths},
        f"{settings.path.parent}{os.sep}",
    )
    waiting = [os.path.normpath(path) for named in settings.data for path in _matches(named)]
    seen = set()  # folders, since links can make a loop
    while waiting:
        path = waiting.pop()
        try:
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                names = (n for n in os.listdir(path) if not n.startswith(HIDDEN_PREFIXES))  # noqa: PTH208
                waiting += (inner for n in names if (inner := f"{path}{os.sep}{n}") not in own)
            elif stat.S_ISREG(status.st_mode) and not path.endswith(UNFINISHED):
                name = path.removeprefix(home).encode(errors="replace").decode()  # for SQLite
                yield Found(status.st_mtime_ns, name, status.st_size)
        except FileNotFoundError:  # it was moved away just now
            continue
        except OSError as error:
            raise InputError(f"{path} cannot be opened: {error.strerror}.") from error


def _matches(path: Path) -> list[str]:
    if path.exists():
        return [str(path)]
    if glob.has_magic(str(path)):
        return glob.glob(str(path))  # noqa: PTH207  Path.glob takes no whole path
    raise InputError(
        f"There is no file or folder {path}. Create it, or correct data in the settings."
    )


def _follow_reading_options(
    request: Request, present: dict[str, Found], arrivals: Arrivals
) -> None:
    """After a change to [reading], read all files again, unless that would lose readings."""
    state, conventions = arrivals.archive.state, request.conventions
    clock = fingerprint(str(conventions.zone), conventions.time_label)
    others = {
        name: value for name, value in vars(conventions).items() if value and name != "optional"
    }
    now = [clock, fingerprint(others, request.from_, request.to)]
    before, database = state.get("reading", now), state.database
    state.put("reading", now)
    if before == now:
        return
    used = database.execute("SELECT path, whole FROM files WHERE first IS NOT NULL")
    if not (gone := [path for path, whole in used if not (whole and path in present)]):
        arrivals.archive = arrivals.archive.emptied()
        database.execute("DELETE FROM files")
        database.execute("DELETE FROM contents")
        return
    lost = f"some readings came from files that are gone or overwritten ({listed(gone, 3)})"
    if before[0] != clock:
        raise InputError(
            f"The clock under [reading] has changed, but {lost}. Change it back, or name a new "
            "state folder."
        )
    database.execute("UPDATE files SET modified = NULL WHERE problem IS NOT NULL")
    arrivals.notes.append(f"The change to [reading] holds only for new and skipped files: {lost}.")


def _take(found: Found, settings: Settings, arrivals: Arrivals) -> None:
    database, path = arrivals.archive.state.database, settings.path.parent / found.path
    database.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", [found.path])
    query = "SELECT id, digest FROM files WHERE path = ?"
    file, earlier = database.execute(query, [found.path]).fetchone()
    digest = problem = modified = None
    try:
        digest = file_digest(path)
        modified = found.modified  # a file that could not be opened is tried in every cycle
        source = database.execute("SELECT file FROM contents WHERE digest = ?", [digest]).fetchone()
        # A copy of an older file must not undo a revision.
        if digest != earlier and source in (None, (file,)):
            _read(File(path, found.path, True), file, settings.reading, arrivals)
            database.execute("REPLACE INTO contents VALUES (?, ?)", [digest, file])
    except InputError as error:
        digest, problem = None, str(error)
    database.execute(
        "UPDATE files SET size = ?, modified = ?, digest = ?, problem = ? WHERE id = ?",
        [found.size, modified, digest, problem, file],
    )


def _read(file: File, number: int, request: Request, arrivals: Arrivals) -> None:
    archive = arrivals.archive
    readings, sites = _contents(file, request.conventions)
    if readings is not None:
        _check_times(readings, archive)
        rows = window(readings.times, request.from_, request.to)
        readings = readings.with_table(readings.table.iloc[rows])
    if readings is not None and not readings.table.empty:
        arrivals.values += archive.add(readings, number)
        arrivals.notes += _notes(readings, archive)
        archive.state.database.execute(
            "UPDATE files SET whole = ?1 <= coalesce(first, ?1),"
            " first = min(?1, coalesce(first, ?1)) WHERE id = ?2",
            [archive.hour(readings.times[0]), number],
        )
    archive.add_sites(sites)
    arrivals.read.append(file.name)


def _contents(file: File, conventions: Conventions) -> tuple[Observations | None, dict[str, Site]]:
    """A list of stations has no readings."""
    try:
        batches = batches_of(file, conventions)
        sites = {station: site for batch in batches for station, site in batch.sites.items()}
        if sites and not any(batch.runs for batch in batches):
            return None, sites
        return assemble(batches, conventions), sites
    except InputError:
        raise
    except Exception as error:  # or one strange file would stop every later cycle
        raise InputError(f"It cannot be read ({error!r}). Get a new copy.") from error


def _check_times(readings: Observations, archive: Archive) -> None:
    if readings.step == DAY:
        raise InputError("It holds daily readings, and run takes hourly ones.")
    last = readings.table.last_valid_index()
    if last.tz_localize(None) > pd.Timestamp.now() + 2 * DAY:
        raise InputError(f"It has readings in the future, on {last:%Y-%m-%d}. Check its clock.")
    short = archive.channels and len(readings.times) <= 24 * MOST_STRAY_DAYS
    if short and archive.hour(last) < archive.first - 24 * LONG_GAP:
        raise InputError(
            f"Its readings of {last:%Y-%m-%d} lie far before all others. Check its clock."
        )


def _notes(readings: Observations, archive: Archive) -> Iterator[str]:
    yield from readings.notes
    if readings.daily:
        yield f"The daily series of {listed(readings.daily.variables)} are left out."
    last = readings.times[-1]
    if archive.zone and last.utcoffset() != last.tz_convert(archive.zone).utcoffset():
        yield f"The files' clocks differ, and {archive.zone} is used. Give a timezone in [reading]."
