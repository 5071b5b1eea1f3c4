"""One look for all figures, at the width of a page or of a phone."""

import base64
import html
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import matplotlib as mpl
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from airstead.data.observations import Channel
from airstead.data.wording import LONE_STATION, Sites, station_label

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, INK, GREY = "#56B4E9", "#CC79A7", "#222222", "#8A8A8A"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PINK, GREY)
MEASURED, ESTIMATED, BAND, BASELINE = INK, BLUE, SKY, ORANGE
PAGE, PHONE = 9.0, 4.3  # inches across, at which text comes out near the size of a caption
LETTER, KEY = 0.072, 0.55  # inches: a mean letter, and a legend's sample with its gaps
LONGEST_TICK = 28  # letters
SURROUND = 0.5  # inches of a figure's height, for its legend and its lowest axis


class ShownFigure(Figure):
    """A notebook draws a plain Figure only once pyplot has made one."""

    key = ""  # to the words that no installed font can draw

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()

    def _repr_html_(self) -> str | None:
        """With its key, where some words have no font."""
        if not self.key:
            return None
        address = "data:image/png;base64," + base64.b64encode(self._repr_png_()).decode()
        return f'<img src="{address}"><p>{html.escape(self.key)}</p>'


@contextmanager
def house_style(width: float = PAGE) -> Iterator[None]:
    settings: Any = {
        "agg.path.chunksize": 2000,  # years of hours are drawn much faster in pieces
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # finding a title's place would measure all the ticks again
        "figure.figsize": (width, width),
        "font.size": 9.5,
        "image.cmap": "viridis",
        "legend.columnspacing": 1.2,
        "legend.frameon": False,
        "lines.linewidth": 1.3,
        "text.parse_math": False,  # a station's name stays text, dollar signs and all
    }
    with mpl.rc_context(settings):
        yield


def on_phone() -> bool:
    return _width() == PHONE


def letters(columns: int = 1) -> int:
    """How many letters of a title fit over one of `columns` panels."""
    return int((_width() / columns - 1) / LETTER)


def shortened(label: str) -> str:
    """A label for a tick, which must leave room for the figure."""
    return label if len(label) <= LONGEST_TICK else label[: LONGEST_TICK - 1].rstrip() + "…"


def series_label(channel: Channel, sites: Sites) -> str:
    """Such as `O₃ at 8 (Escuelas Aguirre)`, for a title or a tick."""
    station = shortened(station_label(channel.station, sites))
    return channel._replace(station=station).label(LONE_STATION)


def canvas(height: float) -> tuple[Figure, Axes]:
    """A figure with one panel, `height` inches tall."""
    figure, (axes,) = panels(1, height - SURROUND)
    return figure, axes


def panels(
    count: int, height: float, across: int = 1, across_phone: int = 1, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in reading order, in rows that are `height` inches tall."""
    columns = min(count, across_phone if on_phone() else across)
    rows = -(-count // columns)
    if columns == 1:
        grid.pop("width_ratios", None)
    figure = ShownFigure(figsize=(_width(), SURROUND + rows * height), layout="constrained")
    every = list(figure.subplots(rows, columns, squeeze=False, **grid).flat)
    for spare in every[count:]:
        spare.remove()
    return figure, every[:count]


def legend(figure: Figure, keys: Mapping[str, Artist] | None = None) -> None:
    """Under the figure, in as many columns as fit: `keys`, or else what is labelled."""
    keys = keys or {
        label: sample
        for axes in figure.axes
        for sample, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    widths = sorted((KEY + LETTER * len(label) for label in keys), reverse=True)
    columns = max(sum(sum(widths[: n + 1]) <= _width() for n in range(len(widths))), 1)
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * ((len(keys) - 1) // columns))


def colour_bar(figure: Figure, scale: ScalarMappable, label: str, **options: Any) -> None:
    """Beside the panels; on a phone, under them."""
    if on_phone():
        figure.set_figheight(figure.get_figheight() + 0.6)
        options |= {"location": "bottom", "aspect": 25, "pad": 0.1 / figure.get_figheight()}
    else:
        options |= {"aspect": 5 * figure.get_figheight(), "pad": 0.015}
    figure.colorbar(scale, ax=figure.axes, label=label, **options)


def time_axis(axes: Axes, zone: Any, short: bool = False) -> None:
    """Label the horizontal axis on the data's own clock; with fewer ticks if it is `short`."""
    fewest, most = (2, 6) if short or on_phone() else (3, 9)
    locator = dates.AutoDateLocator(zone, minticks=fewest, maxticks=most)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(_Dates(locator, zone))
    axes.xaxis.offsetText.set(color="0.35", size="small")
    axes.margins(x=0)


class _Dates(dates.ConciseDateFormatter):
    """The corner of the axis gives its whole span. The last tick's month would mislead."""

    def __init__(self, locator: dates.DateLocator, zone: Any) -> None:
        super().__init__(locator, zone)
        self.locator = locator

    def get_offset(self) -> str:
        first, end = self.locator.viewlim_to_dt()
        last = end - timedelta(minutes=1)  # a span that ends at midnight stays in its own day
        return f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"


def _width() -> float:
    return mpl.rcParams["figure.figsize"][0]
