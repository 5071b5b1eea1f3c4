"""Tables as people read them."""

from dataclasses import dataclass

import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from airstead.data.result import SCORES, readable
from airstead.data.variables import describe
from airstead.data.wording import Sites, station_label

MOST_ROWS = 1000
LONG = 50  # rows, past which a table scrolls in a frame
PROSE = 24  # letters, past which a cell may wrap
SHARES = ("coverage", "inclusion", "input_dropout", "loss", "share", "survival", "suspect")
HEADINGS = {
    **SCORES,
    "interval_score": "interval score",
    "input_dropout": "input dropout",
    "baseline_rmse": "baseline's RMSE",
    "interpolation_rmse": "interpolation's RMSE",
    "survival": "survives noise",
}


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # of text
    kinds: list[str]  # of each column: "number", "word" or "prose"
    left_out: int  # rows

    @property
    def long(self) -> bool:
        return len(self.cells) > LONG


def typeset(table: pd.DataFrame, sites: Sites = None) -> Table:
    cells = readable(headed(table.head(MOST_ROWS)))
    if sites and "station" in cells:
        cells["station"] = [station_label(station, sites) for station in cells["station"]]
    return Table(cells, [_kind(column) for _, column in cells.items()], len(table) - len(cells))


def headed(table: pd.DataFrame) -> pd.DataFrame:
    """A table under the names that people use, with chemical names and shares as percentages."""
    shown = table.copy()
    for name, column in table.items():
        if name == "variable":
            shown[name] = [describe(variable).label for variable in column]
        elif name in SHARES and is_float_dtype(column):
            shown[name] = column.map("{:.1%}".format, "ignore")
        elif name != "year" and is_integer_dtype(column):
            shown[name] = column.astype(object).map("{:,}".format, "ignore")
    return shown.rename(columns=HEADINGS)


def _kind(cells: pd.Series) -> str:
    if cells.name in ("station", "site", "nearest") and cells.str.len().max() <= PROSE:
        return "word"
    if cells.name == "finding" or any(len(cell) > PROSE for cell in cells):
        return "prose"
    return "number" if any(cell.lstrip("+-−")[:1].isdigit() for cell in cells) else "word"
