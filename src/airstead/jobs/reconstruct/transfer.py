"""Train a model of a variable at the stations that measure it, for use at any other."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from airstead.data.observations import Channel, Observations
from airstead.data.variables import describe
from airstead.dependence.neighbours import Neighbours
from airstead.features.outages import with_outages
from airstead.jobs.reconstruct.features import ERROR, NEIGHBOURS_MEAN, OX_BALANCE, Design, View
from airstead.jobs.reconstruct.interpolation import KRIGING, Spacing
from airstead.jobs.reconstruct.left_out import LeftOut
from airstead.jobs.reconstruct.screening import lasting_departure, suspect
from airstead.models.comparison import levels_for
from airstead.models.intervals import Intervals, drift_error
from airstead.models.members.mlp import MLP
from airstead.models.members.ridge import Ridge
from airstead.models.members.trees import BoostedTrees
from airstead.models.pipeline import Model, Settings, cross_validate
from airstead.models.training_set import Inputs, TrainingSet
from airstead.numerics.learning.boosting import TreeSettings
from airstead.parallel.threads import run_tasks

NEIGHBOURS = 12  # of each station, by default
ROWS = 100_000  # drawn from all the training stations together
OUTAGE_EVERY, OUTAGE_WEIGHT = 4, 0.3  # one row in so many is repeated with instruments down
SUSPECT_WEIGHT = 1e-4
WILD = 30  # standard deviations of a station's readings
SPELLS = 6  # of each station's record, in each of which its analyser has an offset and a gain
# An MLP carries the first periods' offset and gain forward, and no one analyser's should reach
# another station. So period 0 is a sample of all, and the spells lie too far back to count.
POOLED_EVERY, FIRST_SPELL, SPELL_PERIODS = 17, 64, 192
SETTINGS = Settings(
    members=(
        (MLP(8, (500, 1600), decay=0.2, drift=1.0, period_penalty=0.08), 0.3),
        (MLP(8, (500, 1600), decay=0.8, drift=1.5, period_penalty=0.2), 0.3),
        (BoostedTrees(TreeSettings(trees=200, rate=0.07)), 0.4),
    ),
    # The errors of a dozen stations say little about the best weights, and a baseline fails badly
    # at a station that is unlike them. It still takes over where it wins at the hidden ones.
    shrinkage=10.0,
    folds=6,
)
# For sites with no instruments, where a flexible member would learn the training stations by heart.
SPATIAL_SETTINGS = Settings(members=((Ridge(), 1.0),), folds=6)


@dataclass(frozen=True)
class Transfer:
    design: Design
    model: Model
    ranges: dict[str, tuple[float, float]]  # of each local variable, in training
    spacing: Spacing | None = None  # None where distances play no part in the intervals

    def at(self, observations: Observations, station: str) -> Self:
        """With the station's own masts, as `estimate` needs them."""
        return replace(self, design=self.design.at(observations, station))

    def estimate(
        self,
        observations: Observations,
        station: str,
        neighbours: Neighbours,
        levels: Sequence[float],
        quantiles: Sequence[float] = (),
    ) -> Intervals:
        """Estimate each interval in which `station` or its neighbours have a reading."""
        design, times = self.design, observations.times
        view = design.view(times, observations.values, station, neighbours)
        features = view.features
        inputs = Inputs(features=features.matrix(), names=features.names, baselines=view.baselines)
        found = self.model.predict(inputs).shifted(np.where(view.informed, 0, np.nan))

        here = design.local_readings(observations.values, station)
        outside = np.full(len(times), self.is_remote(neighbours))
        for name, (lowest, highest) in self.ranges.items():
            outside |= (here[name] < lowest) | (here[name] > highest)
        mean = self.model.ensemble.scaling.target_centre
        drift = drift_error(design.variable, found.value, mean, design.period.days_outside(times))
        found = found.widened(drift, self.widening(neighbours))
        return found.intervals(design.variable, levels, quantiles, outside)

    def widening(self, neighbours: Neighbours) -> float:
        return float(self.spacing.widening(neighbours.nearest_km)) if self.spacing else 1.0

    def is_remote(self, neighbours: Neighbours) -> bool:
        """Whether a station lies further from its neighbours than any did in training."""
        return self.spacing is not None and neighbours.nearest_km > self.spacing.largest


def train_transfer(
    observations: Observations,
    design: Design,
    training: Mapping[str, Neighbours],
    level: float,
    seed: int,
) -> tuple[Transfer, LeftOut]:
    """Train the pipeline with whole stations held out, and score it at those."""
    data, table = training_set(observations, design, training, seed)
    settings = replace(
        SETTINGS if design.local else SPATIAL_SETTINGS,
        error_features=tuple(name for name in data.names if name.startswith(f"{ERROR}: ")),
    )
    settings = replace(settings, folds=min(settings.folds, len(training)))
    model, held_out = cross_validate(data, settings, seed)
    km = [neighbours.nearest_km for neighbours in training.values() if neighbours.stations]
    spacing = Spacing.of(km) if KRIGING in design.baselines else None
    transfer = Transfer(design, model, _ranges(observations, design, list(training)), spacing)

    widening = table.station.map({s: transfer.widening(found) for s, found in training.items()})
    whole = table.pop("whole").to_numpy()
    held_out = held_out.widened(0.0, widening.to_numpy(float)).take(whole)
    if not km:
        table = table.drop(columns=OX_BALANCE, errors="ignore")
        table = table.rename(columns={NEIGHBOURS_MEAN: "the training mean"})
    intervals = held_out.intervals(design.variable, levels_for(level))
    return transfer, LeftOut.of(table[whole], intervals, level)


def training_set(
    observations: Observations, design: Design, training: Mapping[str, Neighbours], seed: int
) -> tuple[TrainingSet, pd.DataFrame]:
    """All the training stations' rows, in which suspect readings count for next to nothing.

    The table gives each row's station, reading and simple estimates, whether it is `suspect`, and
    whether it is `whole`, which means without artificial outages.
    """

    def rows_of(station: str) -> tuple[TrainingSet, pd.DataFrame]:
        random = np.random.default_rng([seed, zlib.crc32(station.encode())])
        own, most = design.at(observations, station), -(-ROWS // len(training))
        return _station_rows(observations, own, station, training[station], most, random)

    parts, tables = zip(*run_tasks(rows_of, sorted(training), "Stations"), strict=True)
    data, table = TrainingSet.joined(parts), pd.concat(tables)
    # Of two stations that disagree, neither is more suspect.
    judged = table.station.map({s: len(found.stations) > 1 for s, found in training.items()})
    table["suspect"] = suspect(table.pop("departure").to_numpy()) & judged.to_numpy(bool)
    groups = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    periods = FIRST_SPELL + (groups * SPELLS + np.asarray(data.periods)) % SPELL_PERIODS
    periods[::POOLED_EVERY] = 0
    data = replace(
        data,
        target=np.where(table.suspect, data.baselines[:, 0], data.target),  # or it sets the scale
        weights=data.weights * np.where(table.suspect, SUSPECT_WEIGHT, 1),
        groups=groups,
        periods=periods,
        drift=np.median([part.drift for part in parts], axis=0),
    )
    return data, table


def _station_rows(
    observations: Observations,
    design: Design,
    station: str,
    neighbours: Neighbours,
    most: int,
    random: np.random.Generator,
) -> tuple[TrainingSet, pd.DataFrame]:
    """A sample of one station's readings, and after it some of them with instruments down."""
    times, measured = observations.times, observations.values(Channel(station, design.variable))
    whole = design.view(times, observations.values, station, neighbours)
    broken = design.view(times, with_outages(observations, station, random), station, neighbours)
    known, baseline = np.isfinite(measured), whole.baselines[:, 0]
    sample = np.sort(random.permutation(np.flatnonzero(known))[:most])
    again = sample[::OUTAGE_EVERY]
    # An outage can hide the stations that expose a faulty neighbour, which then sets the scale.
    wild = abs(broken.baselines[:, 0] - baseline) > WILD * np.nanstd(measured)
    again = again[~wild[again]]
    drift = whole.features.drift(known, observations.steps_per_day)

    def part(view: View, rows: np.ndarray, weight: float) -> TrainingSet:
        return TrainingSet(
            features=view.features.matrix(rows),
            names=view.features.names,
            target=measured[rows],
            baselines=view.baselines[rows],
            weights=np.full(len(rows), weight),
            groups=np.zeros(len(rows), int),
            periods=np.arange(len(rows)) * SPELLS // len(rows),
            drift=drift,
            floor=describe(design.variable).lowest,
        )

    departure = lasting_departure(measured, baseline, design, observations.steps_per_day)
    table = pd.DataFrame({"measured": measured, "departure": departure, **whole.simple}, times)
    rows = np.r_[sample, again]
    return (
        TrainingSet.joined([part(whole, sample, 1.0), part(broken, again, OUTAGE_WEIGHT)]),
        table.iloc[rows].assign(station=station, whole=np.arange(len(rows)) < len(sample)),
    )


def _ranges(
    observations: Observations, design: Design, training: Sequence[str]
) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name in design.local:
        if not describe(name).circular:
            masts = [*design.mast_choices.get(name, ()), design.masts.get(name, training[0])]
            readings = observations.matrix(Channel(s, name) for s in (*training, *masts))
            readings = readings.astype("f4")
            ranges[name] = float(np.nanmin(readings)), float(np.nanmax(readings))
    return ranges
