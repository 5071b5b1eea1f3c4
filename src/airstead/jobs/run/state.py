"""What `run` remembers: one SQLite database, which a cycle changes in one transaction.

The transaction is also the lock. If the process dies, the next cycle finds the state as it was.
"""

import hashlib
import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from airstead.data.result import jsonable
from airstead.errors import InputError

FORMAT = 1
FILE_NAME = "state.sqlite"
TABLES = (
    "documents (name TEXT PRIMARY KEY, json TEXT)",
    "arrays (name TEXT PRIMARY KEY, npz BLOB)",
    # `problem` is why the file was skipped. `first` is the earliest hour that it ever gave, and
    # `whole` whether it still holds that hour.
    "files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, size INTEGER, modified INTEGER, digest TEXT,"
    " problem TEXT, first INTEGER, whole INTEGER DEFAULT 1)",
    "contents (digest TEXT PRIMARY KEY, file INTEGER)",
    "days (day INTEGER PRIMARY KEY, revision INTEGER)",
    "announced (subject TEXT, start INTEGER, stop INTEGER, PRIMARY KEY (subject, start))",
)


@dataclass(frozen=True)
class State:
    folder: Path
    database: sqlite3.Connection

    def get(self, name: str, default: Any = None) -> Any:
        row = self.database.execute("SELECT json FROM documents WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def put(self, name: str, document: Any) -> None:
        text = json.dumps(document, default=jsonable)
        self.database.execute("REPLACE INTO documents VALUES (?, ?)", [name, text])

    def get_arrays(self, name: str) -> dict[str, np.ndarray] | None:
        row = self.database.execute("SELECT npz FROM arrays WHERE name = ?", [name]).fetchone()
        return dict(np.load(io.BytesIO(row[0]), allow_pickle=False)) if row else None

    def put_arrays(self, name: str, arrays: Mapping[str, Any], *, compress: bool) -> None:
        (np.savez_compressed if compress else np.savez)(file := io.BytesIO(), **arrays)
        self.database.execute("REPLACE INTO arrays VALUES (?, ?)", [name, file.getvalue()])


@contextmanager
def open_state(folder: Path) -> Iterator[State]:
    """Lock the state, and commit its changes unless the block fails."""
    path = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.execute("BEGIN EXCLUSIVE")
            _prepare(database, path)
            yield State(folder, database)
            database.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise InputError(f"Another cycle is using {folder}. Wait until it ends.") from error
        raise InputError(
            f"{path} cannot be used: {error}. Check the disk and the permissions, or name a new "
            "state folder."
        ) from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this airstead reads up to {FORMAT}. Upgrade it."
        )
    if not version:
        for table in TABLES:
            database.execute(f"CREATE TABLE {table}")
        database.execute(f"PRAGMA user_version = {FORMAT}")


def fingerprint(*parts: Any) -> str:
    """A short text that changes when any of `parts` does."""
    return hashlib.sha256(json.dumps(parts, default=jsonable, sort_keys=True).encode()).hexdigest()[
        :16
    ]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path.name} cannot be opened: {error.strerror}.") from error
