"""The page of `fill`."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from airstead.data.observations import Channel
from airstead.data.units import unit_label
from airstead.data.variables import describe
from airstead.data.wording import titled
from airstead.jobs.fill.result import Filled
from airstead.numerics.series.runs import runs
from airstead.report.blocks import Block, Page, Picture, Section, errors_in, only
from airstead.report.capture import calendar
from airstead.report.map import station_map
from airstead.report.marks import interval
from airstead.report.style import (
    BASELINE,
    ESTIMATED,
    MEASURED,
    canvas,
    legend,
    on_phone,
    panels,
    time_axis,
)

MOST_SERIES_DRAWN = 12  # in a page, shared among its variables
MOST_IN_FIGURE = 4
LEAST_MARGIN = 24  # intervals shown on each side of a gap
MOST_IN_CLOSE_UP = 1500
MOST_CALENDAR_CELLS = 5_000_000  # a large network is not read whole for a figure


def picture(result: Filled) -> Picture:
    return _most_filled(result, result.series, MOST_IN_FIGURE)


def page(result: Filled) -> Page:
    sites, groups = result.network.subsample.sites, result.series.groupby("variable", sort=False)
    each = int(np.clip(MOST_SERIES_DRAWN // len(groups), 1, MOST_IN_FIGURE))
    several = len(groups) > 1
    variables = [_variable(result, name, rows, each, folded=several) for name, rows in groups]
    if not several:
        return Page("Gaps filled", [*variables, _missing(result)], sites)
    heading = Section("Each variable", ["Open one for its estimates, and how good they are."])
    return Page("Gaps filled", [_missing(result), heading, *variables], sites)


def _missing(result: Filled) -> Section:
    network, series = result.network, result.series
    channels, selection = _fullest(series, max(MOST_CALENDAR_CELLS // len(network.times), 1))
    channels = network.in_order(channels)
    pictures = [calendar(network.read(channels), channels)] if channels else []
    totals = series.groupby("station", sort=False)[["measured", "filled", "unfilled"]].sum()
    if len(totals) > 1:
        shares = dict(100 * totals.filled / totals.sum(axis=1))
        caption = "The share of each station's record that is estimated."
        pictures += station_map(network.subsample.sites, shares, "filled (%)", caption)
    return Section("What was missing", [*filter(None, [selection]), *pictures])


def _variable(
    result: Filled, variable: str, rows: pd.DataFrame, most: int, folded: bool
) -> Section:
    data = result.record_of(Channel(rows.station.iloc[0], variable)).subsample
    blocks: list[Block] = [_most_filled(result, rows, most)] if rows.filled.any() else []
    if len(skill := result.skill[result.skill.variable == variable]):
        caption = (
            "The error on readings hidden in artificial gaps, beside linear interpolation's. "
            f"{errors_in(unit_label(data.units.get(variable)))}"
        )
        columns = ["gap", "rmse", "interpolation_rmse", "mae", "bias", "coverage", "width", "rows"]
        blocks += [
            Picture(partial(_skill, skill, data.quantity(variable)), caption),
            skill[columns].rename(columns={"rows": "readings hidden"}),
        ]
    return Section(data.quantity(variable), [*blocks, rows.drop(columns="variable")], folded=folded)


def _fullest(series: pd.DataFrame, most: int) -> tuple[list[Channel], str]:
    """The `most` series with the most estimates, and the words that say so."""
    top = series.nlargest(most, "filled")
    selection = only(len(top), len(series), "series", "the most estimates")
    return list(map(Channel, top.station, top.variable)), selection


def _most_filled(result: Filled, series: pd.DataFrame, most: int) -> Picture:
    channels, selection = _fullest(series, int(np.clip((series.filled > 0).sum(), 1, most)))
    caption = f"The whole record, and the longest gap that was filled. {selection}"
    return Picture(partial(_series, result, channels), caption.strip())


def _series(result: Filled, channels: list[Channel]) -> Figure:
    figure, every = panels(2 * len(channels), 2.1, across=2)
    for whole, close, channel in zip(every[::2], every[1::2], channels, strict=True):
        (station, variable), record = channel, result.record_of(channel)
        data, rows = record.subsample, result.estimates([channel])
        rows = rows.set_index("time").reindex(record.times)
        rows["filled"] = rows.source == "filled"
        gap, circular = rows.iloc[_around_longest(rows.filled)], describe(variable).circular
        _lines(whole, rows, circular, 0.3)
        estimated = _lines(close, gap, circular, 0.9)
        if not circular:
            edges = gap.lower.fillna(estimated), gap.upper.fillna(estimated)
            interval(close, gap.index, *edges, result.level)
        whole.set(title=titled(station, data.sites), ylabel=data.quantity(variable))
        close.set(title="Its longest gap", ylabel=data.quantity(variable))
    legend(figure)
    return figure


def _around_longest(filled: pd.Series) -> slice:
    starts, ends = runs(filled.to_numpy()).T
    if not len(starts):
        return slice(-MOST_IN_CLOSE_UP, None)
    start, end = max(zip(starts, ends, strict=True), key=lambda gap: gap[1] - gap[0])
    margin = max(LEAST_MARGIN, min(end - start, MOST_IN_CLOSE_UP) // 5)
    return slice(max(start - margin, 0), min(end + margin, start + MOST_IN_CLOSE_UP))


def _lines(axes: Axes, rows: pd.DataFrame, circular: bool, width: float) -> pd.Series:
    """Draw readings and estimates, and return the estimates as drawn."""
    joined = np.convolve(rows.filled, np.ones(3), "same") > 0  # with the reading at each edge
    estimated = rows.value.where(rows.filled if circular else joined)
    for label, values, colour in (
        ("measured", rows.value.mask(rows.filled), MEASURED),
        ("filled", estimated, ESTIMATED),
    ):
        axes.plot(values, "." if circular else "-", color=colour, label=label, ms=2, lw=width)
    time_axis(axes, rows.index.tz, short=True)
    return estimated


def _skill(skill: pd.DataFrame, quantity: str) -> Figure:
    figure, axes = canvas(3.0)
    gaps = skill.gap.str.rsplit(n=1).str.join("\n") if on_phone() else skill.gap
    axes.plot(gaps, skill.interpolation_rmse, "s--", color=BASELINE, label="linear interpolation")
    axes.plot(gaps, skill.rmse, "o-", color=ESTIMATED, label="airstead")
    axes.set(xlabel="length of the gap", ylabel=f"RMSE of {quantity}", ylim=(0, None))
    legend(figure)
    return figure
