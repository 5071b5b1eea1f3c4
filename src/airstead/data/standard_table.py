"""Observations as the standard wide table, which reads back as the same record."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from airstead.data.clock import step_name
from airstead.data.flags import flag_words

if TYPE_CHECKING:
    from airstead.data.observations import Observations

# The fields of `Site` that tables and NetCDF hold besides the coordinates, by their names there.
SITE_COLUMNS = {"station_type": "type", "altitude": "altitude", "station_timezone": "timezone"}


def standard_table(observations: "Observations", unmeasured: bool = False) -> pd.DataFrame:
    """A row for each station and interval. A column `step` tells days from hours, if both occur.

    `unmeasured` adds an empty row for each station that has only coordinates.
    """
    records = [observations, *filter(None, [observations.daily])]
    parts = [_readings(record, stepped=len(records) > 1) for record in records]
    measured = dict.fromkeys(station for record in records for station in record.stations)
    others = [s for s in observations.unmeasured_stations if unmeasured and s not in measured]
    if others:
        first = parts[0].iloc[[0] * len(others)].filter(["time", "step"])
        parts.append(first.assign(station=pd.array(others, dtype="str")))
    table = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
    sites = [observations.site(station) for station in (*measured, *others)]
    fields = dict(SITE_COLUMNS)
    if any(site.position for site in sites):
        fields = {"latitude": "latitude", "longitude": "longitude"} | fields
    known = pd.DataFrame(
        {column: [getattr(site, field) for site in sites] for column, field in fields.items()},
        [*measured, *others],
    ).dropna(axis=1, how="all")
    if known.empty:
        return table
    codes, stations = pd.factorize(table["station"])
    return pd.concat([table, known.loc[stations].take(codes).set_axis(table.index)], axis=1)


def _readings(record: "Observations", stepped: bool) -> pd.DataFrame:
    stations, rows = record.stations, len(record.table)
    columns: dict[str, Any] = {
        "station": pd.Index(stations, dtype="str").repeat(rows),
        "time": record.times[np.tile(np.arange(rows), len(stations))],
    }
    if stepped:
        columns["step"] = step_name(record.step)
    for variable in record.variables:
        unit = record.units.get(variable)
        columns[f"{variable} [{unit}]" if unit else variable] = record.by_station(variable).ravel()
        if (flags := record.flags_by_station(variable)) is not None:
            codes, distinct = pd.factorize(flags.ravel())
            words = pd.array([flag_words(bits) or None for bits in distinct], dtype="str")
            columns[f"{variable} flag"] = words.take(codes)
    return pd.DataFrame(columns, copy=False)
