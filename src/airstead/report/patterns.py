"""The figures that analysts draw first: the cycles, the pollution rose and the calendar."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from airstead.data.wording import named
from airstead.jobs.inspect.selection import Selection
from airstead.report.blocks import Picture
from airstead.report.calendars import MONTHS, calendars
from airstead.report.style import BAND, ESTIMATED, INK, legend, on_phone, panels

MOST_YEARS = 3  # of a calendar
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
TICKS = {
    "hour": {hour: str(hour) for hour in range(0, 24, 6)},
    "weekday": dict(enumerate(WEEKDAYS)),
    "month": {number: name[0] for number, name in enumerate(MONTHS, 1)},
}
AXES = {"hour": "hour of the day (local time)", "weekday": "day of the week", "month": "month"}


def cycles_picture(chosen: Selection) -> Picture:
    caption = f"The cycles of {chosen.in_words}."
    return Picture(partial(_cycles, chosen.cycles(), chosen.quantity), caption)


def rose_picture(chosen: Selection) -> Picture:
    wind = named([str(chosen.mast)], chosen.observations.sites)
    caption = (
        f"The pollution rose of {chosen.in_words}. A wedge's length is how often the wind "
        f"at {wind} came from its direction, and its darker parts are the higher readings."
    )
    return Picture(partial(_rose, chosen.rose(), chosen.quantity), caption)


def calendar_picture(chosen: Selection) -> Picture:
    days = chosen.daily_means()
    years = {str(year): some for year, some in days.groupby(days.index.year) if some.count()}
    shown = dict(list(years.items())[-MOST_YEARS:]) or {str(days.index.year[-1]): days[-1:]}
    latest = f" Only the last {MOST_YEARS} years are shown." * (len(years) > MOST_YEARS)
    caption = f"The daily means of {chosen.in_words}.{latest}"
    return Picture(partial(calendars, shown, chosen.quantity), caption)


def _cycles(tables: dict[str, pd.DataFrame], quantity: str) -> Figure:
    figure, every = panels(len(tables), 1.7 if on_phone() else 2.5, across=3, sharey=True)
    for axes, (name, table) in zip(every, tables.items(), strict=True):
        axes.vlines(
            table.index, table.lower, table.upper, BAND, lw=5, label="middle half of the readings"
        )
        axes.plot(table.index, table["mean"], ".-", color=ESTIMATED, label="mean")
        axes.set_xticks(list(TICKS[name]), TICKS[name].values())
        axes.set(xlabel=AXES[name], xlim=(table.index[0] - 0.6, table.index[-1] + 0.6))
    for axes in every if on_phone() else every[:1]:
        axes.set_ylabel(quantity)
    every[0].set_ylim(min(0, *(table.lower.min() for table in tables.values())), None)
    legend(figure)
    return figure


def _rose(shares: pd.DataFrame, quantity: str) -> Figure:
    figure, (axes,) = panels(1, 3.8, subplot_kw={"projection": "polar"})
    axes.set(theta_zero_location="N", theta_direction=-1, axisbelow=True)
    angles, inner = np.radians(shares.index), shares.cumsum(axis=1) - shares
    colours = colormaps["YlOrBr"](np.linspace(0.1, 1, shares.shape[1]))
    for place, edge in enumerate(shares.columns):
        label = f"up to {edge:,g}" if edge < np.inf else f"over {shares.columns[-2]:,g}"
        style = {"color": colours[place], "edgecolor": INK, "linewidth": 0.3, "label": label}
        axes.bar(angles, shares[edge], 0.9 * angles[1], inner[edge], **style)
    axes.set_xticks(angles[::2], ["N", "NE", "E", "SE", "S", "SW", "W", "NW"])
    axes.yaxis.set(major_locator=MaxNLocator(4), major_formatter=PercentFormatter(1, decimals=0))
    axes.set(rlabel_position=shares.sum(axis=1).idxmin())
    axes.tick_params(axis="y", labelsize="small")
    legend(figure)
    figure.legends[0].set_title(quantity)
    return figure
