"""The page of `ratify`."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from airstead.data.observations import Channel
from airstead.jobs.ratify import UNDECIDED, Decided, Ratified
from airstead.report.blocks import Page, Picture, Section, only
from airstead.report.style import (
    ESTIMATED,
    GREY,
    ORANGE,
    VERMILION,
    legend,
    panels,
    series_label,
    time_axis,
)

MOST_SERIES = 6
COLOURS = {"undecided": ORANGE, "corrected": ESTIMATED, "rejected": VERMILION}


def picture(result: Ratified) -> Picture:
    flagged = [
        (count, record, channel)
        for record in result.records
        for channel, count in zip(
            record.raw.channels, (record.flags > UNDECIDED).sum(0), strict=True
        )
    ]
    flagged.sort(key=lambda one: -one[0])
    changed = [one[1:] for one in flagged if one[0]] or [flagged[0][1:]]
    selection = only(MOST_SERIES, len(changed), "series", "the most changed readings")
    caption = f"The raw readings, and what became of them. {selection}"
    return Picture(partial(_draw, changed[:MOST_SERIES]), caption.strip())


def page(result: Ratified) -> Page:
    sections = [Section("Raw and ratified", [picture(result)])]
    decisions = result.decisions.replace("", None).dropna(subset="decision")
    if len(decisions):
        decisions = decisions.drop(columns="finding").dropna(axis=1, how="all")
        sections.append(Section("Decisions", [decisions]))
    sections.append(Section("Each series", [result.series]))
    return Page("The ratified record", sections, result.records[0].raw.sites)


def _draw(series: Sequence[tuple[Decided, Channel]]) -> Figure:
    figure, every = panels(len(series), 1.7)
    for axes, (record, channel) in zip(every, series, strict=True):
        times, raw, column = (
            record.raw.times,
            record.raw.values(channel),
            record.raw.position(channel),
        )
        axes.plot(times, raw, color=GREY, lw=0.6, label="raw")
        shown = np.where(np.isnan(record.values[:, column]), raw, record.values[:, column])
        for flag, (name, colour) in enumerate(COLOURS.items(), UNDECIDED):
            if (rows := record.flags[:, column] == flag).any():
                axes.plot(times[rows], shown[rows], ".", color=colour, ms=3, label=name)
        title = series_label(channel, record.raw.sites)
        axes.set(title=title, ylabel=record.raw.quantity(channel.variable))
        time_axis(axes, times.tz)
    legend(figure)
    return figure
