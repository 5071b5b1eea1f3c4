"""`check`: flag single readings and short runs, with no trusted period."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from airstead.data.observations import Channel, Names, Observations
from airstead.data.result import Origin
from airstead.data.review import review_table
from airstead.data.variables import describe
from airstead.data.wording import labelled, listed
from airstead.jobs.check.flags import flag_rows
from airstead.jobs.check.outliers import Inputs, Outliers, choose_inputs, find_outliers
from airstead.jobs.check.result import Checked
from airstead.jobs.check.screening import Kind, Screen
from airstead.jobs.check.series import FEWEST_READINGS
from airstead.jobs.options import check_options, resolve_targets
from airstead.readers.reading import Data, Reading, read


def check(
    data: Data,
    target: Names | None = None,
    *,
    station: Names | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Checked:
    """Flag the readings that are impossible, stuck, or far from what everything else implies.

    Parameters
    ----------
    data : path, DataFrame or Observations
        The measurements. Any series in them may confirm a peak in another.
    target : str or list of str, optional
        The variables to check, such as ``"o3"``. By default, every pollutant.
    station : str or list of str, optional
        The stations to check. By default, all of them.
    seed : int, default 0
        The same input and seed give the same output.
    **reading
        The options of :func:`read`.

    Returns
    -------
    Checked
        The review table, with one row for each suspect period.

    Examples
    --------
    >>> network = airstead.simulate(days=14).observations
    >>> table = network.table.copy()
    >>> table.loc["2021-01-09 15:00", ("sim2", "o3")] = 800
    >>> flags = airstead.check(network.with_table(table), "o3").to_frame()
    >>> flags[["station", "kind"]].values.tolist()
    [['sim2', 'range']]
    """
    check_options(seed=seed)
    observations = read(data, **reading)
    rows: list[dict] = []
    series, errors, notes = [], [], [*observations.notes]
    for record, channels in targets_by_step(observations, target, station):
        kinds, clean, inputs = _screened(record, channels)
        outliers = _outliers(clean, inputs, seed)
        expected = {c: e for found in outliers.values() if found for c, e in found.expected.items()}
        for channel, values in expected.items():
            kinds[channel][np.isfinite(values)] = Kind.OUTLIER
        rows += flag_rows(record, kinds, expected)
        counts = {c: np.isfinite(record.values(c)).sum() for c in channels}
        series += [(*c, counts[c], np.count_nonzero(kinds[c])) for c in channels]
        errors += [(v, found.error, found.baseline_error) for v, found in outliers.items() if found]
        notes += _cautions(counts, outliers)

    flags = review_table(rows, observations.times.tz)
    return Checked(
        origin=Origin.of(
            "check", observations, target=target, station=station, seed=seed, **reading
        ),
        notes=tuple(notes),
        observations=observations,
        flags=flags.assign(readings=[row["readings"] for row in rows]),
        series=pd.DataFrame(series, columns=[*Channel._fields, "readings", "flagged"]),
        validation=pd.DataFrame(errors, columns=["variable", "mae", "baseline_mae"]),
    )


def targets_by_step(
    observations: Observations, target: Names | None, station: Names | None
) -> list[tuple[Observations, list[Channel]]]:
    """The series to check. With no target, the daily pollutants of a mixed record count too."""
    record = observations.at_step_of(target, station)
    channels = resolve_targets(record, target, station, lambda name: describe(name).pollutant)
    parts = [(record, channels)]
    if target is None and observations.daily and (days := observations.days()):
        stations = observations.choose_stations(station) or days.stations
        daily = [
            c for c in days.channels if c.station in stations and describe(c.variable).pollutant
        ]
        parts += [(days, daily)] if daily else []
    return parts


def _without(record: Observations, kinds: Mapping[Channel, np.ndarray]) -> Observations:
    values = record.table.to_numpy(copy=True)
    for channel, own in kinds.items():
        values[own > 0, record.position(channel)] = np.nan
    return record.with_table(pd.DataFrame(values, record.times, record.table.columns, copy=False))


def _screened(
    record: Observations, channels: Sequence[Channel]
) -> tuple[dict[Channel, np.ndarray], Observations, Inputs]:
    """The rules' flags, the record less those and its inputs' flags, and each series' inputs."""
    screen = Screen(record)
    kinds = {channel: screen.with_whole(channel) for channel in channels}
    clean = _without(record, kinds)
    pollutants = [c for c in channels if c in clean and describe(c.variable).pollutant]
    inputs = choose_inputs(clean, pollutants)
    others = dict.fromkeys(c for used in inputs.values() for c in used if c not in kinds)
    if further := {c: screen.with_whole(c) for c in others if describe(c.variable).pollutant}:
        clean = _without(clean, further)
    return kinds, clean, inputs


def _outliers(clean: Observations, inputs: Inputs, seed: int) -> dict[str, Outliers | None]:
    by_variable: dict[str, dict[Channel, Sequence[Channel]]] = {}
    for channel, used in inputs.items():
        by_variable.setdefault(channel.variable, {})[channel] = [c for c in used if c in clean]
    return {variable: find_outliers(clean, own, seed) for variable, own in by_variable.items()}


def _cautions(counts: Mapping[Channel, int], outliers: Mapping[str, Outliers | None]) -> list[str]:
    notes = []
    if short := [channel.label() for channel, count in counts.items() if count < FEWEST_READINGS]:
        notes.append(
            f"With under {FEWEST_READINGS} readings, only impossible values were looked for in "
            f"{listed(short)}."
        )
    if untested := [variable for variable, found in outliers.items() if not found]:
        notes.append(
            f"The record is too short to learn expected values of {labelled(untested)}, so no "
            "outliers were looked for there."
        )
    return notes
