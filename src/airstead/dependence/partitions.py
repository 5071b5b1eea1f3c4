"""A network's work in partitions: a few target series, and the stations around them.

A partition's size does not grow with the network, so the cost grows only with their number.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from airstead.data.network import Network, Reader
from airstead.data.observations import Channel, Observations
from airstead.data.variables import describe
from airstead.dependence.candidates import WEATHER
from airstead.dependence.neighbours import distances, nearest_each, working_masts
from airstead.numerics.series.pooling import mean_of_present
from airstead.parallel.dispatch import Task, dispatch
from airstead.parallel.executor import Scheduler

Outcome = TypeVar("Outcome")
Group: TypeAlias = tuple[Channel, ...]

SHORTLIST = 24  # stations among which a series' neighbours are sought
FEWEST_SUBSAMPLED = 50  # readings in the subsample, for a correlation to rank stations
POWER_STEPS = 20  # towards a principal component
MOST_STATIONS = 24  # in a group
MOST_CELLS = 640_000  # a group's intervals times its stations: three years of hours at 24


@dataclass(frozen=True)
class PartitionResults(Generic[Outcome]):
    outcomes: list[Outcome]  # of each partition that succeeded
    notes: tuple[str, ...]  # the network's, and on resuming
    failures: tuple[str, ...]


def run_partitions(
    network: Network,
    groups: Sequence[Group],
    job: Callable[[Observations, Group], Outcome],
    neighbours: int | None,
    scheduler: Scheduler,
    progress: str,
) -> PartitionResults[Outcome]:
    """Give `job` each group of series, with the readings of its stations and those around them.

    `job` is a module's function, or a `partial` of one that holds every option: it is sent to
    workers, and tells one run from another. With `neighbours` at 0 only weather is borrowed.
    """
    around = Selector(network.subsample, [c.station for group in groups for c in group], neighbours)

    def prepare(group: Group) -> Task:
        channels = network.in_order(around(group))
        work = partial(_work, job, network.reader(channels), group)
        return Task(work, (job, group, network.fingerprint(channels)))

    done = dispatch(groups, prepare, scheduler, progress)
    resumed = [f"Took up {done.resumed:,} series from an unfinished run."] * bool(done.resumed)
    failures = (f"{channel.name()} failed. {why}" for channel, why in done.failures.items())
    notes = *network.subsample.notes, *resumed
    return PartitionResults(done.outcomes, notes, (*network.failures, *failures))


def _work(job: Callable[[Observations, Group], Outcome], read: Reader, group: Group) -> Outcome:
    return job(read(), group)


def close_groups(network: Network, channels: Sequence[Channel]) -> list[Group]:
    """The series of each variable, in groups of bounded size that are well correlated."""
    most = int(np.clip(MOST_CELLS // len(network.times), 1, MOST_STATIONS))
    groups = []
    for variable in dict.fromkeys(channel.variable for channel in channels):
        alike = [channel for channel in channels if channel.variable == variable]
        parts = _halved(_scores(network.subsample, alike), np.arange(len(alike)), most)
        groups += [tuple(alike[place] for place in sorted(part)) for part in parts]
    return groups


def _halved(scores: np.ndarray, places: np.ndarray, most: int) -> list[np.ndarray]:
    """Cut the series across their first principal component, until few are left together."""
    if (count := -(-len(places) // most)) == 1:
        return [places]
    own = scores[places]
    own -= own.mean(axis=0)
    along = own @ own[np.linalg.norm(own, axis=1).argmax()]
    for _ in range(POWER_STEPS):
        along = own @ (along @ own)
        along /= np.linalg.norm(along) or 1
    order = places[np.argsort(along, kind="stable")]
    halves = np.split(order, [len(order) * (count // 2) // count])
    return [part for half in halves for part in _halved(scores, half, most)]


def _scores(subsample: Observations, channels: Sequence[Channel]) -> np.ndarray:
    """A row for each series. Two rows' product is their correlation, shrunk by their gaps."""
    values = subsample.matrix(channels).T
    if describe(channels[0].variable).circular:
        values = np.hstack([np.sin(np.radians(values)), np.cos(np.radians(values))])
    scores = np.nan_to_num(values - mean_of_present(values.T)[:, None])
    return scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-12)


class Selector:
    """Finds the series that a group may draw on."""

    def __init__(
        self, subsample: Observations, stations: Iterable[str], neighbours: int | None
    ) -> None:
        self._subsample, homes = subsample, list(dict.fromkeys(stations))
        self._most = 0 if neighbours == 0 else max(SHORTLIST, 2 * (neighbours or 0))
        self._masts = [
            (variable, nearest_each(subsample, homes, masts))
            for variable in WEATHER
            for masts in (subsample.stations_with(variable), working_masts(subsample, variable))
        ]
        self._peers = cache(self._measuring)

    def __call__(self, group: Group) -> set[Channel]:
        stations = {channel.station for channel in group}
        masts = {Channel(at[s], v) for v, at in self._masts for s in stations if s in at}
        for channel in group if self._most else ():
            stations.update(self._closest(channel)[: self._most + 1])
        return masts.union(*map(self._subsample.channels_at, stations))

    def _closest(self, channel: Channel) -> np.ndarray:
        """The stations that measure the same, by correlation, or by distance for a brief series."""
        peers, scores = self._peers(channel.variable)
        order = [-(scores @ _scores(self._subsample, [channel])[0])]
        if np.isfinite(self._subsample.values(channel)).sum() < FEWEST_SUBSAMPLED:
            order.append(distances(self._subsample, peers)(channel.station))
        return peers[np.lexsort(order)]

    def _measuring(self, variable: str) -> tuple[np.ndarray, np.ndarray]:
        stations = self._subsample.stations_with(variable)
        channels = [Channel(station, variable) for station in stations]
        return np.array(stations, object), _scores(self._subsample, channels)
