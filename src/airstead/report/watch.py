"""The page of `watch`."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from airstead.data.observations import Channel
from airstead.data.review import EVENT, NUMBERS
from airstead.data.units import unit_label
from airstead.data.variables import describe
from airstead.data.wording import titled
from airstead.jobs.watch.model import WatchModel
from airstead.jobs.watch.result import Watched
from airstead.report.blocks import (
    Block,
    Page,
    Picture,
    Section,
    by_station,
    foremost,
    only,
)
from airstead.report.style import (
    ESTIMATED,
    GREEN,
    GREY,
    INK,
    MEASURED,
    VERMILION,
    canvas,
    colour_bar,
    legend,
    on_phone,
    panels,
    series_label,
    time_axis,
)

MOST_CLOSE_UPS = 2  # of one station, unless it is the only one
ALARMING = "the most pressing alarms"
MOST_ROWS = 60  # of one overview
FULL_COLOUR = 40  # per cent
OVERVIEW = (
    "How far each week's readings lay from their expected value. The trusted period ends at the "
    "dashed line. Black bars are faults, and triangles mark when each alarm was raised. Green bars "
    "are events. Grey is a week with too few readings."
)
CLOSE_UP = (
    "Daily means beside their expected value, and each week's departure from it. Faults are shaded "
    "red, with a line where the alarm was raised, and events are shaded green. The grey band is "
    "twice the standard deviation of the trusted months."
)
ERRORS = (
    "Errors in the last year of the trusted period, on months that were held out. The baseline is "
    "the comparison stations' mean at the station's level or, without them, its own mean."
)


def picture(result: Watched | WatchModel) -> Picture:
    if isinstance(result, WatchModel):
        return Picture(partial(_errors, result.to_frame()), ERRORS)
    return _overview(result, list(result.followed))


def page(result: Watched | WatchModel) -> Page:
    if isinstance(result, WatchModel):
        return Page("A model for watching analysers", [_skill(result)], result.schema.sites)
    variables = dict.fromkeys(channel.variable for channel in result.followed)
    networks = [
        Section(
            f"{describe(variable).label} across the network",
            [_overview(result, [c for c in result.followed if c.variable == variable])],
            folded=len(variables) > 1,
        )
        for variable in variables
    ]
    urgency = {channel.station: 0.0 for channel in result.followed}
    for channel, score in _urgency(result).items():
        urgency[channel.station] = max(urgency[channel.station], score)
    stations = by_station(urgency, ALARMING, partial(_station, result, len(urgency) == 1))
    return Page(
        "Analysers watched",
        [*_findings(result), *networks, *stations, _skill(result.model)],
        result.model.schema.sites,
    )


def _findings(result: Watched) -> list[Section]:
    table = result.to_frame()
    events, alarms = table[table.kind == EVENT], table[table.kind != EVENT]
    proposal = ["proposed", *alarms[list(NUMBERS)].dropna(axis=1, how="all")]
    dates = ["since", "raised", "closed"]
    sections = [
        Section("Alarms", [alarms[["station", "variable", "finding", *dates, *proposal]]]),
        Section("Events in the air", [events[["variable", "finding", "since", "closed"]]]),
    ]
    return list(compress(sections, [result.alarms, result.events]))


def _urgency(result: Watched) -> dict[Channel, float]:
    """2 for a series with an open alarm, 1 with a closed one, and otherwise 0."""
    closed = {alarm.channel: 1.0 for alarm in result.alarms}
    still = {alarm.channel: 2.0 for alarm in result.alarms if alarm.closed is None}
    return dict.fromkeys(result.followed, 0.0) | closed | still


def _first(result: Watched, channels: Sequence[Channel], most: int) -> tuple[list[Channel], str]:
    """The `most` urgent of the series, and the words that say so."""
    urgency = _urgency(result)
    chosen = foremost({channel: urgency[channel] for channel in channels}, most)
    return chosen, only(len(chosen), len(channels), "series", ALARMING)


def _station(result: Watched, alone: bool, station: str) -> tuple[str, list[Block]]:
    channels = [channel for channel in result.followed if channel.station == station]
    drawn, selection = _first(result, channels, len(channels) if alone else MOST_CLOSE_UPS)
    pictures = [Picture(partial(_close_up, result, channel), CLOSE_UP) for channel in drawn]
    labels = dict.fromkeys(
        describe(alarm.variable).label for alarm in result.alarms if alarm.station == station
    )
    state = f"alarms on {', '.join(labels)}" if labels else "no alarm"
    return f"{titled(station, result.model.schema.sites)}: {state}", [
        *pictures,
        *filter(None, [selection]),
    ]


def _skill(model: WatchModel) -> Section:
    series, units = model.to_frame(), model.schema.units
    table = series.assign(wander=100 * series.wander)
    table.insert(2, "unit", [unit_label(units[variable]) for variable in series.variable])
    return Section(
        "How good the expected values are",
        [ERRORS, table.rename(columns={"wander": "monthly wander (%)"})],
    )


def _errors(series: pd.DataFrame) -> Figure:
    figure, axes = canvas(2.4)
    axes.hist(100 * series.rmse / series.baseline_rmse, color=ESTIMATED)
    axes.set(xlabel="RMSE of the expected value (% of the baseline's)", ylabel="series")
    return figure


def _overview(result: Watched, channels: Sequence[Channel]) -> Picture:
    drawn, selection = _first(result, channels, MOST_ROWS)
    return Picture(partial(_departures, result, drawn), f"{OVERVIEW} {selection}".strip())


def _departures(result: Watched, channels: Sequence[Channel]) -> Figure:
    figure, axes = canvas(1.0 + 0.22 * len(channels))
    days = result.starts[:-1]
    departures = 100 * np.array([result.daily(c).departure for c in channels])
    image = axes.imshow(
        departures,
        "RdBu_r",
        vmin=-FULL_COLOUR,
        vmax=FULL_COLOUR,
        aspect="auto",
        interpolation="nearest",
        extent=(date2num(days[0]), date2num(days[-1]) + 1, len(channels) - 0.5, -0.5),
    )
    for row, channel in enumerate(channels):
        for since, raised, closed in _spans(result, channel):
            axes.plot([since, closed], [row + 0.3] * 2, color=INK, lw=1.6, solid_capstyle="butt")
            axes.plot(raised, row, "v", color=INK, mec="white", ms=7, clip_on=False)
        for span in _events(result, channel):
            axes.plot(span, [row - 0.35] * 2, color=GREEN, lw=1.6, solid_capstyle="butt")
    sites = None if on_phone() else result.subsample.sites  # names would take half its width
    axes.set_yticks(range(len(channels)), [series_label(channel, sites) for channel in channels])
    axes.set_facecolor("0.8")
    _mark_time(axes, result)
    colour_bar(figure, image, "departure (%)", extend="both")
    return figure


def _close_up(result: Watched, channel: Channel) -> Figure:
    figure, (means, departure) = panels(2, 1.7, sharex=True)
    days, band = result.daily(channel), 200 * result.model.skill[channel].wander
    means.plot(days.index, days.expected, color=ESTIMATED, lw=0.8, label="expected")
    means.plot(days.index, days.measured, color=MEASURED, lw=0.8, label="measured")
    means.set(
        title=series_label(channel, result.subsample.sites),
        ylabel=result.model.schema.quantity(
            result.model.schema.target._replace(variable=channel.variable)
        ),
    )
    departure.axhspan(-band, band, color=GREY, alpha=0.25, lw=0)
    departure.plot(days.index, 100 * days.departure, color=MEASURED, lw=0.9)
    departure.set(ylabel="departure (%)")
    for axes in means, departure:
        for since, raised, closed in _spans(result, channel):
            axes.axvspan(since, closed, color=VERMILION, alpha=0.13, lw=0)
            axes.axvline(raised, color=VERMILION, lw=1)
        for span in _events(result, channel):
            axes.axvspan(*span, color=GREEN, alpha=0.1, lw=0)
        _mark_time(axes, result)
    legend(figure)
    return figure


def _spans(result: Watched, channel: Channel) -> list[Any]:
    """When each fault of the channel's instrument began, was raised, and closed."""
    end: pd.Timestamp = result.subsample.times[-1]
    return [
        date2num([alarm.since, alarm.raised, alarm.closed or end])
        for alarm in result.alarms
        if alarm.channel.instrument == channel.instrument
    ]


def _events(result: Watched, channel: Channel) -> list[Any]:
    """When each event that the channel's instrument saw began and ended."""
    return [
        date2num([event.since, event.closed or result.starts[-1]])
        for event in result.events
        if channel.station in event.stations
        and channel._replace(variable=event.variable).instrument == channel.instrument
    ]


def _mark_time(axes: Axes, result: Watched) -> None:
    axes.axvline(date2num(result.trusted_until), color=INK, ls="--", lw=0.9)
    time_axis(axes, result.trusted_until.tz)
