"""`inspect` and `convert`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import airstead
from airstead.cli.delivery import deliver
from airstead.cli.options import AS_TEXT, AS_WRITTEN, Data, Reading, Showing, TableFile


def inspect(
    data: Data,
    /,
    *,
    output: TableFile = None,
    reading: Reading = AS_WRITTEN,
    showing: Showing = AS_TEXT,
) -> None:
    """Say what is in these files, and what is missing."""
    deliver(lambda: airstead.inspect(data, **reading.keywords()), data, showing, output)


def convert(
    data: Data,
    /,
    *,
    output: Annotated[
        Path, Parameter(name=["--output", "-o"], help="A .csv, .parquet or .nc file.")
    ],
    reading: Reading = AS_WRITTEN,
    showing: Showing = AS_TEXT,
) -> None:
    """Write these files as one standard table."""
    from airstead.data.files import check_table_suffix
    from airstead.data.interchange import NETCDF_SUFFIX
    from airstead.jobs.inspect.convert import convert

    check_table_suffix(output, NETCDF_SUFFIX)
    deliver(lambda: convert(data, **reading.keywords()), data, showing, output, table=False)
