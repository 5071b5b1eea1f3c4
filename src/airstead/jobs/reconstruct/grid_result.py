"""What `reconstruct --grid` returns, and its files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from airstead import __version__
from airstead.data.files import check_table_suffix, written_whole
from airstead.data.interchange import CF_UNITS, LIBRARY_LOCK, NETCDF_SUFFIX, library
from airstead.data.observations import Site
from airstead.data.result import Result, figure
from airstead.data.units import unit_label
from airstead.data.variables import describe
from airstead.data.wording import chance, counted, named
from airstead.jobs.reconstruct.interpolation import INVERSE_DISTANCE, Spacing
from airstead.jobs.reconstruct.result import NO_STREETS
from airstead.models.comparison import amount, percent, skill_table
from airstead.models.skill import Skill

if TYPE_CHECKING:
    import xarray

GEOJSON_SUFFIX = ".geojson"
MAP_SUFFIXES = NETCDF_SUFFIX, GEOJSON_SUFFIX
FADED_OUT = 2.0  # times the stations' largest spacing, beyond which a cell has no estimate
DECIMALS = 6  # in GeoJSON: a tenth of a metre


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Grid(Result):
    """A map of the period's mean, with its check at hidden stations."""

    drawn_by: ClassVar[str] = "grid"

    target: str
    unit: str | None
    level: float
    period: pd.DatetimeIndex  # its start and its end
    km: float  # the side of a cell
    threshold: float | None
    is_limit: bool  # whether the threshold is the EU's annual limit value
    method: str  # of interpolation
    spacing: Spacing
    latitudes: np.ndarray  # of the cells' centres
    longitudes: np.ndarray
    steps: tuple[float, float]  # the degrees of latitude and of longitude that a cell spans
    cells: pd.DataFrame  # those with an estimate, by their position in the grid, row after row
    left_out: pd.DataFrame  # each station's mean, and its estimate while it was hidden
    sites: dict[str, Site]

    @property
    def validation(self) -> Skill:
        """Of the stations' means, each estimated from the others."""
        columns = self.left_out[["measured", "value", "lower", "upper"]].to_numpy().T
        return Skill.of(columns[0], columns[1], columns[2], columns[3], self.level)

    @property
    def baseline(self) -> Skill:
        """The same for inverse-distance weighting."""
        return Skill.of(self.left_out.measured.to_numpy(), self.left_out.baseline.to_numpy())

    def _of_one_value(self) -> float:
        """The RMSE of estimating each station's mean by the mean of the others."""
        means = self.left_out.measured
        return float(means.std(ddof=0)) * len(means) / (len(means) - 1)

    def answer(self) -> str:
        cells, unit, skill = self.cells, unit_label(self.unit), self.validation
        first, last = self.period[0], self.period[1] - pd.Timedelta(minutes=1)
        lines = [
            f"The mean of {describe(self.target).label} from {first:%Y-%m-%d} to {last:%Y-%m-%d} "
            f"is estimated by {self.method} in {counted(len(cells), 'cell')} of {self.km:g} km. It "
            f"runs from {figure(cells.value.min())} to {amount(cells.value.max(), unit)}."
        ]
        if self.threshold is not None:
            lines.append(self._against(self.threshold))
        lines.append(
            f"With each of the {skill.rows} stations hidden in turn, the RMSE of its mean was "
            f"{amount(skill.rmse, unit)}, against {figure(self.baseline.rmse)} for "
            f"{INVERSE_DISTANCE}. The {percent(self.level)} interval held {skill.coverage:.0%} of "
            "the means."
        )
        if skill.rmse >= self._of_one_value():
            lines.append(
                "That is no better than one value for the whole area, so the pattern on the map "
                "says little: the stations differ mostly by their own surroundings."
            )
        return "\n".join([*lines, NO_STREETS])

    def _against(self, threshold: float) -> str:
        limit = amount(threshold, unit_label(self.unit))
        limit += ", the annual limit value in the EU" * self.is_limit
        likely, highest = (self.cells.probability > 0.5).sum(), self.cells.probability.max()
        cells = counted(likely, "cell") if likely else "No cell"
        words = f"{cells} {'are' if likely > 1 else 'is'} more likely than not to exceed {limit}."
        words += f" The highest probability is {chance(highest)}."
        # A smooth map can stay under a limit that a station in a street exceeds.
        if over := self.left_out.station[self.left_out.measured > threshold].tolist():
            words += f" The measured mean exceeds it at {named(over, self.sites)}."
        return words

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell with an estimate. `distance` is to the nearest station, in km."""
        table = self.cells.assign(variable=self.target, source="reconstructed", unit=self.unit)
        return table.assign(longitude=_wrapped(table.longitude)).reset_index(drop=True)

    def overview(self) -> pd.DataFrame:
        """The scores at the hidden stations."""
        return skill_table({"this map": self.validation, INVERSE_DISTANCE: self.baseline})

    def layer(self, column: str) -> np.ndarray:
        """One column with latitudes down and longitudes across; NaN where there is no estimate."""
        shape = len(self.latitudes), len(self.longitudes)
        values = self.cells[column].astype(float).reindex(range(shape[0] * shape[1]))
        return values.to_numpy().reshape(shape)

    def to_xarray(self) -> "xarray.Dataset":
        """Each column by latitude and longitude, with CF's units. Needs the `netcdf` extra."""
        label, unit = describe(self.target).label, CF_UNITS.get(self.unit or "", self.unit)
        meanings = {
            "value": (f"estimated mean of {label}", unit),
            "lower": (f"lower end of the {percent(self.level)} interval", unit),
            "upper": (f"upper end of the {percent(self.level)} interval", unit),
            "probability": (f"probability that the mean exceeds {self.threshold}", "1"),
            "distance": ("distance to the nearest station", "km"),
            "extrapolated": ("1 where no hidden station lay as far from another", "1"),
        }
        axes = {
            name: (name, values, {"standard_name": name, "units": f"degrees_{way}"})
            for name, values, way in [
                ("latitude", self.latitudes, "north"),
                ("longitude", self.longitudes, "east"),
            ]
        }
        dataset = library("xarray").Dataset(coords=axes)
        for column in self.cells.columns.drop(list(axes)):
            name, units = meanings.get(column, (f"quantile {column[1:]} of the mean", unit))
            attributes = {"long_name": name} | ({"units": units} if units else {})
            # CF allows no dot in a name.
            dataset[column.replace(".", "_")] = tuple(axes), self.layer(column), attributes
        dataset.attrs = {
            "Conventions": "CF-1.11",
            "title": f"Estimated mean of {label}",
            "source": f"{self.method} of station means",
            "history": f"Written by airstead {__version__}",
            "comment": NO_STREETS,
            "time_coverage_start": self.period[0].isoformat(),
            "time_coverage_end": self.period[1].isoformat(),
        }
        return dataset

    def save(self, path: str | Path) -> None:
        """Write the cells as NetCDF (`.nc`), GeoJSON (`.geojson`) or a table."""
        suffix = check_table_suffix(path, *MAP_SUFFIXES)
        if suffix == GEOJSON_SUFFIX:
            with written_whole(path, self.origin.files) as temporary:
                temporary.write_text(json.dumps(self._geojson(), allow_nan=False), "utf-8")
        elif suffix == NETCDF_SUFFIX:
            library("netCDF4")
            dataset = self.to_xarray()
            encoding = {name: {"_FillValue": None} for name in dataset.coords}
            with written_whole(path, self.origin.files) as temporary, LIBRARY_LOCK:
                try:
                    dataset.to_netcdf(temporary, engine="netcdf4", encoding=encoding)
                except RuntimeError as error:  # the library's word for a full disk
                    raise OSError(str(error)) from error
        else:
            super().save(path)

    def _geojson(self) -> dict[str, Any]:
        """A square for each cell, drawn anticlockwise as RFC 7946 asks."""
        table = self.to_frame()
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * self.steps[::-1] / 2
        rings = table[["longitude", "latitude"]].to_numpy()[:, None] + corners
        records = table.drop(columns=["longitude", "latitude"]).round(DECIMALS).to_dict("records")
        features = [
            {
                "type": "Feature",
                "geometry": {"type": "Polygon", "coordinates": [ring]},
                "properties": record,
            }
            for ring, record in zip(rings.round(DECIMALS).tolist(), records, strict=True)
        ]
        about = {"threshold": self.threshold, "level": self.level, "description": self.answer()}
        return {"type": "FeatureCollection", **about, "features": features}

    def _fields(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "unit": self.unit,
            "level": self.level,
            "grid": self.km,
            "cells": len(self.cells),
            "threshold": self.threshold,
            "interpolation": self.method,
            "validation": self.validation,
            "baselines": skill_table({INVERSE_DISTANCE: self.baseline}),
            "left_out": self.left_out,
        }


def _wrapped(longitudes: pd.Series) -> pd.Series:
    return longitudes.where(longitudes <= 180, longitudes - 360)
