"""Stations on a map. It has no background, so that pages work offline."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from airstead.data.observations import Site
from airstead.data.wording import station_name
from airstead.report.blocks import Picture
from airstead.report.style import GREY, INK, canvas, colour_bar, legend, on_phone

MOST_NAMED = 60  # stations: more labels would hide the map
KM_PER_DEGREE = 111.2  # of latitude
LEAST_SPAN = 0.02  # degrees that a map shows, however close its stations lie
MARGIN = 0.13  # of the stations' span, on each side
CLEARANCE = 7.0  # points from a station's centre to its label
SIDES = (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)  # best first


def station_map(
    sites: Mapping[str, Site],
    values: Mapping[str, float],
    label: str,
    caption: str,
    marked: Collection[str] = (),
    kinds: tuple[str, str] = ("measured", "estimated"),
) -> list[Picture]:
    """The stations of `values`, coloured on a scale called `label`; no map if none has a place.

    Those in `marked` are diamonds, and a legend calls the dots and the diamonds by `kinds`.
    """
    placed = {s: position for s in values if (position := sites.get(s, Site()).position)}
    if not placed:
        return []
    table = pd.DataFrame(placed.values(), list(placed), ["north", "east"])
    table["value"] = [values[station] for station in placed]
    table["marked"] = table.index.isin(list(marked))
    if np.ptp(table.east % 360) < np.ptp(table.east) - 180:  # astride the date line
        table["east"] %= 360
    return [Picture(partial(_draw, table, sites, label, kinds), caption)]


def map_axes(north: Sequence[float], east: Sequence[float]) -> tuple[Figure, Axes]:
    """Axes in degrees that hold these points, in true proportions and with a scale bar."""
    narrowing = max(math.cos(math.radians((max(north) + min(north)) / 2)), 0.05)
    tall = max(np.ptp(north), LEAST_SPAN)
    wide = max(np.ptp(east), LEAST_SPAN / narrowing)
    across = 3.6 if on_phone() else 7.0  # inches, less the axes' labels
    figure, axes = canvas(np.clip(across * tall / (wide * narrowing), 2.6, 5.6) + 0.7)
    middle = np.array([max(east) + min(east), max(north) + min(north)]) / 2
    reach = (0.5 + MARGIN) * np.array([wide, tall])
    axes.update_datalim([middle - reach, middle + reach])
    axes.margins(0)
    axes.set_aspect(1 / narrowing, "datalim")
    axes.locator_params(nbins=4 if on_phone() else 5)
    axes.ticklabel_format(useOffset=False)
    axes.set(xlabel="longitude (° east)", ylabel="latitude (° north)")

    km_per_degree = KM_PER_DEGREE * narrowing
    km = _round_below(max(wide * km_per_degree, tall * KM_PER_DEGREE) / 4)
    bar = AnchoredSizeBar(
        axes.transData, km / km_per_degree, f"{km:,g} km", "lower left", frameon=False, sep=3
    )
    bar.size_bar.get_children()[0].set(linewidth=2.5, color=INK)
    axes.add_artist(bar)
    return figure, axes


def label_stations(
    axes: Axes,
    table: pd.DataFrame,
    sites: Mapping[str, Site],
    unlabelled: pd.DataFrame | None = None,
) -> None:
    """Label the stations that index `table`, which has their `north` and `east`.

    Each gets its name where there is room, or else its code, or else no label. Labels also keep
    off a few `unlabelled` places.
    """
    if len(table) > MOST_NAMED:
        return
    choices = [
        [
            axes.annotate(
                text, (east, north), (0, 0), textcoords="offset points", size="small", zorder=5
            )
            for text in filter(None, [station, station_name(station, sites)])
        ]
        for station, north, east in table[["north", "east"]].itertuples()
    ]
    for text in (text for texts in choices for text in texts):
        text.set(ha="center", va="center", in_layout=False)
    few = unlabelled is not None and len(unlabelled) <= 2 * MOST_NAMED
    places = pd.concat([table, unlabelled if few else None])[["east", "north"]].to_numpy(float)
    axes.add_artist(_Labeller(axes, choices, places))


class _Labeller(Artist):
    """Places the labels just before they are drawn, since only then is the map's size known."""

    zorder = -1

    def __init__(
        self, axes: Axes, choices: Sequence[Sequence[Annotation]], places: np.ndarray
    ) -> None:
        super().__init__()
        self.map, self.choices, self.places = axes, choices, places
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        point = np.asarray(renderer.points_to_pixels(1.0)).item()
        centres = self.map.transData.transform(self.places)
        reach = (CLEARANCE - 2.5) * point
        markers = [Bbox([centre - reach, centre + reach]) for centre in centres]
        fixed, unlabelled = markers[: len(self.choices)], markers[len(self.choices) :]
        fixed += [a.get_window_extent(renderer) for a in self.map.artists if a is not self]
        placed: dict[int, tuple[Annotation, Bbox]] = {}
        # Every code is placed before any name, so that a long name costs no neighbour its label.
        for rank in 0, 1:
            for number, texts in enumerate(self.choices):
                taken = [*fixed, *(box for n, (_, box) in placed.items() if n != number)]
                for text in texts[rank : rank + 1]:
                    text.set_visible(True)
                    half = np.divide(text.get_window_extent(renderer).size, 2)
                    room = partial(self._room, centres[number], half, point)
                    # A code may cover an unlabelled place, where it would otherwise be left out.
                    if box := room([*taken, *unlabelled]) or (None if rank else room(taken)):
                        text.set_position(tuple((box.min + half - centres[number]) / point))
                        placed[number] = text, box.padded(3 * point, point)
        for number, texts in enumerate(self.choices):
            for text in texts:
                text.set_visible(number in placed and text is placed[number][0])

    def _room(
        self, centre: np.ndarray, half: np.ndarray, point: float, taken: Sequence[Bbox]
    ) -> Bbox | None:
        """The best free place beside `centre` for a label that is twice `half` in size."""
        for side in SIDES:
            middle = centre + side * (half + CLEARANCE * point / np.hypot(*side))
            box = Bbox([middle - half, middle + half])
            inside = self.map.bbox.count_contains(box.get_points()) == 2
            if inside and not box.count_overlaps(taken):
                return box
        return None


def _round_below(length: float) -> float:
    """The longest of 1, 2, 5, 10, 20 and so on that is no longer."""
    power = 10.0 ** math.floor(math.log10(length))
    return power * max(step for step in (1, 2, 5) if step * power <= length * (1 + 1e-9))


def _draw(
    table: pd.DataFrame, sites: Mapping[str, Site], label: str, kinds: tuple[str, str]
) -> Figure:
    figure, axes = map_axes(table.north, table.east)
    size = (70 if len(table) <= MOST_NAMED else 25) / (1.6 if on_phone() else 1)
    whole = table.value.dtype.kind == "i"
    lowest, highest = table.value.min(), table.value.max()
    scale = Normalize(lowest, max(highest, lowest + 1) if whole else highest)
    for rows, marker in (table[~table.marked], "o"), (table[table.marked], "D"):
        dots = axes.scatter(
            rows.east, rows.north, size, rows.value, marker=marker, norm=scale, plotnonfinite=True
        )
        dots.set(edgecolor=INK, linewidth=0.7)
    label_stations(axes, table.sort_values("marked", ascending=False, kind="stable"), sites)
    # Where the markers already tell the only two values apart, the legend takes their colours.
    binary = whole and table.marked.any() and (table.value == table.marked).all()
    if table.marked.any():
        colours = dots.to_rgba(np.arange(2)) if binary else [GREY] * 2
        samples = (
            Line2D([], [], ls="", marker=marker, color=colour, mec=INK, mew=0.7, ms=7)
            for marker, colour in zip("oD", colours, strict=True)
        )
        legend(figure, dict(zip(kinds, samples, strict=True)))
    if not binary:
        colour_bar(figure, dots, label, ticks=MaxNLocator(6, integer=whole))
    return figure
