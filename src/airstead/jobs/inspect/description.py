"""The statistics and the longest gaps of each series."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from airstead.data.clock import HOUR
from airstead.data.observations import Channel, Observations
from airstead.data.result import Origin
from airstead.data.variables import describe
from airstead.jobs.inspect.result import Inspection, records_of
from airstead.numerics.percentiles import percentiles
from airstead.numerics.series.runs import runs

GAPS_LISTED = 20


def described(observations: Observations, origin: Origin) -> Inspection:
    rows, gaps = [], []
    for record in records_of(observations):
        for channel in record.channels:
            if not np.isnan(record.values(channel)).all():
                gaps += (own := _longest_gaps(record, channel))
                hours = max((gap.hours for gap in own), default=0)
                rows.append({**_statistics(record, channel), "longest_gap_hours": hours})
    longest = [
        (*gap.channel, gap.times[gap.first], gap.times[gap.last], gap.hours)
        for gap in sorted(gaps, key=lambda gap: -gap.hours)[:GAPS_LISTED]
    ]
    return Inspection(
        origin=origin,
        notes=observations.notes,
        observations=observations,
        series=pd.DataFrame(rows),
        gaps=pd.DataFrame(longest, columns=["station", "variable", "start", "end", "hours"]),
    )


def _statistics(observations: Observations, channel: Channel) -> dict[str, Any]:
    """`start` and `end` are the starts of the first and last intervals with a reading."""
    values = observations.values(channel)
    rows = np.flatnonzero(~np.isnan(values))
    present = values[rows]
    mean, deviation = present.mean(), present.std(ddof=1) if len(rows) > 1 else np.nan
    lowest, median, high, highest = percentiles(present, 0, 50, 98, 100)
    if describe(channel.variable).circular:
        mean = np.angle(np.exp(1j * np.radians(present)).mean(), deg=True).round(9) % 360
        deviation = median = high = np.nan
    return {
        **channel._asdict(),
        "unit": observations.units.get(channel.variable),
        "step_hours": observations.step // HOUR,
        "start": observations.times[rows[0]],
        "end": observations.times[rows[-1]],
        "count": len(rows),
        "capture": len(rows) / len(values),
        "mean": mean,
        "sd": deviation,
        "min": lowest,
        "median": median,
        "p98": high,
        "max": highest,
    }


class _Gap(NamedTuple):
    channel: Channel
    times: pd.DatetimeIndex
    first: int
    last: int
    hours: int


def _longest_gaps(observations: Observations, channel: Channel) -> list[_Gap]:
    """Runs of missing intervals, at the record's ends too."""
    gaps, step = runs(np.isnan(observations.values(channel))), observations.step // HOUR
    longest = gaps[np.argsort(gaps[:, 0] - gaps[:, 1], kind="stable")[:GAPS_LISTED]].tolist()
    return [_Gap(channel, observations.times, a, b - 1, (b - a) * step) for a, b in longest]
