"""Files are written whole or not at all, and never over an input."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from airstead.data.atomic_write import atomic_write
from airstead.data.clock import iso_texts, wall_clock
from airstead.errors import InputError

TABLE_SUFFIXES = (".csv", ".parquet", ".xlsx")
# Spreadsheets run a cell that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def check_destination(path: str | Path, inputs: Iterable[Path] = ()) -> Path:
    """Refuse a path that cannot or must not be written, before any long work."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"The folder {path.parent} cannot be written. Choose another.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Give the name of a file to write.")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{path} is one of the inputs, and would be lost. Choose another name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is write-protected. Choose another name, or allow writing.")
    return path


def check_table_suffix(path: str | Path, *others: str) -> str:
    suffix, allowed = Path(path).suffix.lower(), (*TABLE_SUFFIXES, *others)
    if suffix not in allowed:
        raise InputError(f"The name {path} must end in {', '.join(allowed[:-1])} or {allowed[-1]}.")
    return suffix


@contextmanager
def written_whole(path: str | Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary file's path, and move the file to `path` once it is complete."""
    final = check_destination(path, inputs).resolve()
    try:
        with atomic_write(final) as temporary:
            yield temporary
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error  # Arrow's own words are long
        raise InputError(f"{path} could not be written: {cause}. Choose another place.") from error


def write_table(table: pd.DataFrame, path: str | Path, inputs: Iterable[Path] = ()) -> None:
    """Write CSV, Parquet or a workbook, by the suffix of `path`."""
    write_parts([table], path, inputs)


def write_parts(
    parts: Iterable[pd.DataFrame], path: str | Path, inputs: Iterable[Path] = ()
) -> None:
    """Write a table that comes in runs of rows, holding one at a time."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_workbook}
    suffix = check_table_suffix(path)
    with written_whole(path, inputs) as temporary:
        writers[suffix](iter(parts) if suffix == ".parquet" else map(_with_zone, parts), temporary)


def as_text_cell(text: str) -> str:
    """Mark text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    """The inverse of `as_text_cell`."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _with_zone(table: pd.DataFrame) -> pd.DataFrame:
    """Offsets alone do not tell a zone, so its name goes in a column of its own."""
    zone = getattr(table.dtypes.get("time"), "tz", None)
    if not isinstance(zone, ZoneInfo) or zone.key == "UTC" or "timezone" in table:
        return table
    return table.assign(timezone=pd.Categorical.from_codes(np.zeros(len(table), "b"), [zone.key]))


def _write_parquet(parts: Iterator[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet

    tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_workbook(parts: Iterator[pd.DataFrame], path: Path) -> None:
    from airstead.data.workbook import write_workbook

    write_workbook(parts, path)


def _write_csv(parts: Iterator[pd.DataFrame], path: Path) -> None:
    first, header = next(parts), io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(as_text_cell(str(name)) for name in first)
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        for part in chain([first], parts):
            _write_rows(part, file)


def _texts(cells: pd.Index) -> list[str]:
    if not isinstance(cells, pd.DatetimeIndex):
        return [as_text_cell(str(cell)) for cell in cells.tolist()]
    walls = wall_clock(cells).to_numpy()
    offsets = walls - (cells.tz_convert(None).to_numpy() if cells.tz else np.datetime64("NaT", "s"))
    return iso_texts(walls, offsets)


def _write_rows(table: pd.DataFrame, file: BinaryIO) -> None:
    columns, quoted = [], False
    for _, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            columns.append(pa.array(column))
            continue
        codes, distinct = pd.factorize(column)
        cells = _texts(distinct)
        quoted |= bool(re.search(r'[,"\r\n]', "".join(cells)))
        columns.append(pa.array(cells, pa.string()).take(pa.array(codes, mask=codes < 0)))
    # Arrow quotes all text or none, so quotes are kept for the tables that need them.
    style = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, [str(name) for name in table]), file, style)
