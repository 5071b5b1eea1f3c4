"""Readings far from what other instruments, other stations and the hours around them imply."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from airstead.data.network import Network
from airstead.data.observations import Channel, Observations
from airstead.dependence.partitions import Selector, close_groups
from airstead.features.columns import Features
from airstead.features.predictors import Predictors, typical_level, usual_inputs
from airstead.models.members.trees import BoostedTrees
from airstead.models.pipeline import Settings, cross_validate
from airstead.models.training_set import TrainingSet
from airstead.numerics.learning.boosting import TreeSettings
from airstead.numerics.series.pooling import mean_of_present, median_of_present
from airstead.parallel.threads import run_tasks

Inputs: TypeAlias = Mapping[Channel, Sequence[Channel]]

SETTINGS = Settings(
    ((BoostedTrees(TreeSettings(trees=80, depth=5, rate=0.12, rows=6000)), 1.0),), folds=2
)
NEIGHBOURS = 4
FEWEST_READINGS = 1000  # of one variable, from which errors can be calibrated
MOST_TRAINING_ROWS = 20_000
WEEK = 7
GUARD, CONTEXT = 4, 8  # intervals: the series' own readings count from 5 to 12 intervals away
UNUSUAL = 0.9  # only readings beyond this quantile of departures from their usual level are tested
TAIL = 0.01
HIGH = 3.0  # times the expected value: local sources often give less than this
UPPER_TAIL = 1.75  # stretches the upper quantile, since real plumes make that tail heavy
FAR = 2.0  # times the distance from the expected value to the quantile at `TAIL`


class Outliers(NamedTuple):
    expected: dict[Channel, np.ndarray]  # NaN but at the outliers
    error: float  # the mean absolute error on weeks that training did not see
    baseline_error: (
        float  # that of the usual level, scaled by the neighbours' departure from theirs
    )


def choose_inputs(clean: Observations, channels: Sequence[Channel]) -> Inputs:
    """For each of these series, those from which its expected value comes."""
    inputs: dict[Channel, list[Channel]] = {}
    network = Network.of(clean)
    around = Selector(network.subsample, (channel.station for channel in channels), NEIGHBOURS)
    for group in close_groups(network, channels):
        near = network.read(around(group))
        inputs |= {channel: usual_inputs(near, channel, NEIGHBOURS) for channel in group}
    return {channel: inputs[channel] for channel in channels}


def find_outliers(clean: Observations, inputs: Inputs, seed: int) -> Outliers | None:
    """Test series of one variable with one model; None where they have too few readings."""
    channels = list(inputs)
    count = np.isfinite(clean.matrix(channels)).sum()
    if count < FEWEST_READINGS or len(clean.times) < 3 * WEEK * clean.steps_per_day:
        return None
    randoms, share = np.random.default_rng(seed).spawn(len(inputs)), MOST_TRAINING_ROWS / count
    each = zip(Predictors.alike(clean, inputs), randoms, strict=True)
    parts = run_tasks(lambda pair: _rows(clean, *pair, share), each)
    training = TrainingSet.joined([part.training for part in parts])
    if len(np.unique(training.groups % 2)) < 2:
        return None
    model, held_out = cross_validate(training, SETTINGS, seed)

    tested = TrainingSet.joined([part.tested for part in parts])
    distribution = model.predict(tested, tested.groups)
    below, above = distribution.offsets([TAIL, 1 - TAIL])
    error = tested.target - distribution.value
    distance = abs(error) / np.where(error < 0, -below, UPPER_TAIL * above).clip(1e-6)
    # A reading is blamed only if it is the one that moved, and not the inputs.
    moved = np.concatenate([part.departure for part in parts]) * error > 0.5 * error**2
    blamed = moved & ((error < 0) | (tested.target > HIGH * distribution.value))
    far = _far(distance * blamed, np.concatenate([part.rows for part in parts]))
    levels = np.concatenate([np.full(len(part.training), part.level) for part in parts])
    errors = (abs(v - training.target) * levels for v in (held_out.value, training.baselines[:, 0]))
    expected = _by_series(channels, parts, np.where(far, distribution.value, np.nan), clean)
    return Outliers(expected, *(float(np.nanmean(error)) for error in errors))


class _Rows(NamedTuple):
    """Of one series. Targets are multiples of its mean `level`, so that stations can be pooled."""

    training: TrainingSet
    tested: TrainingSet
    rows: np.ndarray  # that are tested
    departure: np.ndarray  # of these, from their usual level
    level: float


def _rows(
    clean: Observations, predictors: Predictors, random: np.random.Generator, share: float
) -> _Rows:
    level, steps = typical_level(clean, predictors.target), clean.steps_per_day
    own = clean.values(predictors.target) / level
    usual = baseline = _usual(own, steps)
    features = Features(ahead=True)
    predictors.add_to(features, clean.values)
    features.add_calendar(clean.times, seasons=False)
    if predictors.neighbours:
        around = predictors.pool(predictors.target.variable, clean.values)[0]
        around = (
            around / max(np.nanmean(abs(around)), 1e-9) if np.isfinite(around).any() else around
        )
        ratio = (around.clip(0) + 0.2) / (_usual(around, steps).clip(0) + 0.2)
        baseline = np.where(np.isfinite(ratio), (usual + 0.2) * ratio - 0.2, usual)
    features.add("own", {"usual": usual, "level": np.full(len(own), level)})
    features.add("own", _context(own - baseline))
    weeks = np.arange(len(own)) // (WEEK * steps)

    def subset(rows: np.ndarray) -> TrainingSet:
        return TrainingSet(
            features=features.matrix(rows),
            names=features.names,
            baselines=baseline[rows, None],
            target=own[rows],
            groups=weeks[rows],
            weights=np.ones(len(rows)),
        )

    rows = np.flatnonzero(np.isfinite(own + baseline))
    size = abs(np.sqrt(own.clip(0) + 0.2) - np.sqrt(usual.clip(0) + 0.2))[rows]
    tested = rows[size > np.quantile(size, UNUSUAL)] if len(rows) else rows
    training = subset(rows[random.random(len(rows)) < share])
    return _Rows(training, subset(tested), tested, (own - usual)[tested], level)


def _far(distance: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each run of readings beyond the quantile that holds one far beyond it."""
    beyond = distance > 1
    follows = (np.diff(rows, prepend=-2) == 1) & np.roll(beyond, 1)
    run = np.cumsum(~(follows & beyond))
    return beyond & np.isin(run, run[distance > FAR])


def _usual(values: np.ndarray, steps_per_day: int) -> np.ndarray:
    """The median at that time of day in the week before and in the week after, averaged."""
    week = WEEK * steps_per_day
    padded = np.pad(values, (week, week + -len(values) % steps_per_day), constant_values=np.nan)
    weeks = sliding_window_view(padded.reshape(-1, steps_per_day), WEEK, axis=0).T
    medians = np.where(np.isfinite(weeks).sum(axis=0) > 1, median_of_present(weeks), np.nan).T
    before, after = medians[: -WEEK - 1], medians[WEEK + 1 :]
    return mean_of_present(np.array([before, after])).ravel()[: len(values)]


def _context(residual: np.ndarray) -> Mapping[str, np.ndarray]:
    """The mean residual on each side, far enough away that a short fault does not reach it."""
    series = pd.Series(residual)
    return {
        side: series[::way]
        .rolling(CONTEXT, min_periods=2)
        .mean()
        .shift(GUARD + 1)[::way]
        .to_numpy()
        for side, way in (("residual before", 1), ("residual after", -1))
    }


def _by_series(
    channels: Sequence[Channel], parts: Sequence[_Rows], values: np.ndarray, clean: Observations
) -> dict[Channel, np.ndarray]:
    found = {channel: np.full(len(clean.times), np.nan) for channel in channels}
    ends = np.cumsum([len(part.rows) for part in parts])
    for channel, part, own in zip(channels, parts, np.split(values, ends[:-1]), strict=True):
        found[channel][part.rows] = own * part.level
    return found
