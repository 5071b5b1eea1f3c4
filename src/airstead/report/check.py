"""The page of `check`."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from airstead.data.observations import Channel, Observations
from airstead.jobs.check.result import Checked
from airstead.jobs.review import for_people
from airstead.report.blocks import Page, Picture, Section, only
from airstead.report.style import GREY, MEASURED, VERMILION, legend, panels, series_label, time_axis

MOST_CLOSE_UPS = 8
AROUND = 36  # intervals shown on each side of a flag


def picture(result: Checked) -> Picture:
    flags = result.gravest(len(result.flags)).drop_duplicates(["station", "variable", "kind"])
    if flags.empty:
        first, times = result.series.iloc[0], result.observations.times
        span = {"from": times[-1], "to": times[-1], "kind": "no flag"}
        whole = pd.DataFrame([{"station": first.station, "variable": first.variable, **span}])
        return Picture(partial(_draw, result.observations, whole), "The last readings of a series.")
    shown = flags.head(MOST_CLOSE_UPS)
    selection = only(len(shown), len(result.flags), "periods", "the gravest faults")
    caption = f"Flagged readings, among the hours around them. {selection}"
    return Picture(partial(_draw, result.observations, shown), caption.strip())


def page(result: Checked) -> Page:
    sections = [Section("Close-ups", [picture(result)])]
    if len(result.flags):
        flags = for_people(result.flags)
        series = result.series[result.series.flagged > 0]
        sections += [Section("Flags", [flags]), Section("Each series", [series])]
    if len(result.validation):
        text = (
            "The mean absolute error of the expected values, on weeks that training did not see. "
            "The baseline is the usual level at that time of day, moved with the other stations."
        )
        table = result.validation.rename(columns={"baseline_mae": "baseline's MAE"})
        sections.append(Section("How good the expected values are", [text, table]))
    return Page("Suspect readings", sections, result.observations.sites)


def _draw(observations: Observations, flags: pd.DataFrame) -> Figure:
    figure, every = panels(len(flags), 1.9, across=2)
    for axes, (_, flag) in zip(every, flags.iterrows(), strict=True):
        channel = Channel(flag.station, flag.variable)
        record = observations if channel in observations else observations.days() or observations
        _close_up(axes, record, channel, flag)
    legend(figure)
    return figure


def _close_up(axes: Axes, record: Observations, channel: Channel, flag: pd.Series) -> None:
    first, last = record.times.searchsorted([flag["from"], flag["to"]])
    near = record.table.iloc[max(first - AROUND, 0) : last + AROUND]
    others = near.xs(channel.variable, axis=1, level="variable").drop(columns=channel.station)
    if not others.empty:
        axes.plot(others.median(axis=1), color=GREY, lw=1, label="median of the other stations")
    axes.plot(near[channel], color=MEASURED, lw=1, label="measured")
    flagged = record.table[channel].iloc[first:last]
    axes.plot(flagged.index, flagged, "o", color=VERMILION, ms=3.5, label="flagged")
    title = f"{series_label(channel, record.sites)}: {flag.kind}"
    axes.set(title=title, ylabel=record.quantity(channel.variable))
    time_axis(axes, record.times.tz, short=True)
