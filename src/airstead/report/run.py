"""The status page of `run`."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from airstead.data.units import unit_label
from airstead.data.variables import describe
from airstead.data.wording import Sites, counted
from airstead.jobs.review import for_people
from airstead.jobs.run.estimates import VirtualSensor
from airstead.jobs.run.result import Status
from airstead.report.blocks import Answer, Block, Page, Picture, Section, only
from airstead.report.capture import calendar
from airstead.report.marks import estimates
from airstead.report.style import legend, panels, series_label

MOST_SENSORS = 4  # that are drawn
RECENT_EVENTS = pd.Timedelta(days=30)  # since their end; the review table keeps the others


def picture(result: Status) -> Picture:
    if not result.sensors:
        return calendar(result.recent, result.recent.channels)
    sensors = sorted(result.sensors, key=lambda sensor: not sensor.reason)[:MOST_SENSORS]
    selection = only(len(sensors), len(result.sensors), "virtual sensors", "the most need")
    caption = f"The last three days of each virtual sensor, beside its analyser. {selection}"
    return Picture(partial(_draw, sensors, result.recent.sites), caption.strip())


def page(result: Status) -> Page:
    sections = [Section("What is wrong now", _open(result))]
    if result.sensors:
        table = result.estimates.rename(columns={"value": "estimate", "reason": "because"})
        table.columns = table.columns.str.replace("_", " ")
        sections.append(Section("Virtual sensors in the last hour", [table, picture(result)]))
    for forecast in result.forecasts.values():
        target = describe(forecast.origin.options.get("target", "")).label
        blocks = Answer(forecast.answer()), *forecast.notes, forecast.overview()
        sections.append(Section(f"Forecast of {target}", blocks))
    events = for_people(result.events).drop(columns=["station", "kind"])
    if len(events := events[~(events["to"] < result.until - RECENT_EVENTS)]):
        sections.append(Section("Recent events in the air", [events]))
    return Page("The network's status", sections, result.recent.sites)


def _open(result: Status) -> list[Block]:
    blocks: list[Block] = ["No alarm is open, no series is silent, and the last week has no flag."]
    if len(result.open):
        key = ["station", "variable", "from", "kind"]
        new = pd.MultiIndex.from_frame(result.open[key]).isin(
            pd.MultiIndex.from_frame(result.new[key])
        )
        blocks = [for_people(result.open).assign(new=new)]
    if result.undecided:
        blocks.append(f"The review table has {counted(result.undecided, 'row')} to decide on.")
    return blocks


def _draw(sensors: Sequence[VirtualSensor], sites: Sites) -> Figure:
    figure, every = panels(len(sensors), 2.0, across=2)
    for axes, sensor in zip(every, sensors, strict=True):
        estimates(axes, sensor.recent, sensor.level)
        axes.set(title=series_label(sensor.channel, sites), ylabel=unit_label(sensor.unit))
    legend(figure)
    return figure
