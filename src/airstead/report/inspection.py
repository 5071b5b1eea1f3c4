"""The page of `inspect`."""

from matplotlib.figure import Figure

from airstead.data.observations import Channel, Names
from airstead.data.units import unit_label
from airstead.data.variables import describe
from airstead.jobs.inspect.result import Inspection
from airstead.jobs.inspect.selection import Selection
from airstead.jobs.options import resolve_targets
from airstead.report.blocks import Block, Page, Picture, Section
from airstead.report.capture import MOST_ROWS, calendar
from airstead.report.map import station_map
from airstead.report.page import drawn
from airstead.report.patterns import calendar_picture, cycles_picture, rose_picture

MOST_POLLUTANTS = 3  # whose cycles, rose and calendar are on the page
PATTERNS = {"cycles": cycles_picture, "rose": rose_picture, "calendar": calendar_picture}


def picture(result: Inspection) -> Picture:
    return calendar(result.observations, result.observations.channels)


def page(result: Inspection) -> Page:
    data = result.observations
    daily = [calendar(days, days.channels) for days in result.records[1:]]
    sections = [Section("Capture", [picture(result), *daily, *_map(result)])]
    for variable in result.leading_variables[:MOST_POLLUTANTS]:
        title = f"Patterns of {describe(variable).label}"
        sections.append(Section(title, _patterns(result.select(variable)), len(sections) > 1))
    if len(result.gaps):
        gaps = result.gaps.rename(columns={"start": "first missing", "end": "last missing"})
        sections.append(Section("Longest gaps", [gaps]))
    sections += _statistics(result)
    if data.sources:
        sections.append(Section("What was read", [result.files()]))
    return Page("What is in the data, and what is missing", sections, data.sites)


def _map(result: Inspection) -> list[Picture]:
    capture = 100 * result.series.groupby("station", sort=False)["capture"].mean()
    if len(capture) == 1:
        return []
    caption = "The stations, by the mean capture of their series."
    return station_map(result.observations.sites, dict(capture), "capture (%)", caption)


def _patterns(chosen: Selection) -> list[Block]:
    return [draw(chosen) for kind, draw in PATTERNS.items() if kind != "rose" or chosen.mast]


def _statistics(result: Inspection) -> list[Section]:
    series, table = result.series, result.overview()
    table["unit"] = series["unit"].map(unit_label, na_action="ignore").fillna("unknown")
    for name, column in ("median", "median"), ("98th percentile", "p98"):
        table.insert(table.columns.get_loc("max"), name, series[column])
    if len(series) <= MOST_ROWS:
        return [Section("Statistics", [table])]
    sections = [Section("Each variable", ["Open one for its capture and statistics."])]
    for data in result.records:
        at_step = series["step_hours"] == 24 // data.steps_per_day
        for variable, rows in table[at_step].groupby(series["variable"], sort=False):
            channels = [Channel(station, variable) for station in rows["station"]]
            blocks = calendar(data, channels), rows.drop(columns=["variable", "unit"])
            sections.append(Section(data.quantity(variable), blocks, folded=True))
    return sections


def figure(result: Inspection, kind: str, target: str | None, station: Names | None) -> Figure:
    """One picture by itself. It has no caption, so a title names its subject."""
    if kind == "capture":
        data = result.observations.at_step_of(target, station)
        return drawn(calendar(data, resolve_targets(data, target, station)))
    chosen = result.select(target, station)
    untitled = PATTERNS[kind](chosen)

    def draw() -> Figure:
        figure = untitled.draw()
        figure.suptitle(chosen.in_words, size="medium")
        return figure

    return drawn(Picture(draw, untitled.caption))
