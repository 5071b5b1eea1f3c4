"""`dynamics` by default: sparse equations driven by the sun, the calendar and the recent past."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from airstead.data.clock import HOUR
from airstead.data.network import Network
from airstead.data.observations import Channel, Observations
from airstead.data.result import Origin
from airstead.data.variables import describe
from airstead.data.wording import left_out, wherever
from airstead.dependence.partitions import Group, run_partitions
from airstead.errors import InputError
from airstead.kinetics.driven.forcing import MOST_NEIGHBOURS, geometric_sun
from airstead.kinetics.driven.model import DrivenEquations, fit_with_runs
from airstead.kinetics.driven.notation import product
from airstead.kinetics.driven.result import DrivenDynamics, DrivenStation
from airstead.kinetics.driven.stability import DailyCycle, resting_points
from airstead.kinetics.driven.terms import LEIGHTON, OXIDANT, converts
from airstead.kinetics.driven.validation import validate
from airstead.numerics.equations.shooting import SparseFit
from airstead.parallel.executor import Scheduler
from airstead.parallel.threads import run_tasks

MOST_SPECIES = 6  # each brings some ninety terms
LEAST_NO_CAPTURE = 0.8  # of the hours with NO₂ and O₃, for NO to join them unasked
MOST_NEGATIVE_SHARE = 0.25  # analysers read a little under zero in clean air


def driven_dynamics(
    network: Network,
    species: Sequence[str],
    stations: Sequence[str],
    seed: int,
    scheduler: Scheduler,
    origin: Origin,
) -> DrivenDynamics:
    """Fit, check and examine each station's equations. One that cannot be fitted is left out.

    Without `species`, they are NO₂ and O₃, and NO where it is measured.
    """
    subsample, stations = network.subsample, stations or network.subsample.stations
    _check(subsample, species)
    # A station's ozone, or else its first series, stands for it in the search for neighbours.
    wanted = [*(species or ["o3"])][-1]
    chosen = [
        min(channels, key=lambda channel: channel.variable != wanted)
        for station in stations
        if (channels := subsample.channels_at(station))
    ]
    job = partial(_attempt, species=species, seed=seed)
    groups = [(channel,) for channel in chosen]
    done = run_partitions(network, groups, job, MOST_NEIGHBOURS, scheduler, "Fitting equations")
    outcomes: dict[str, Any] = {s: "no readings" for s in stations if not subsample.channels_at(s)}
    outcomes |= dict(done.outcomes)
    found = {name: fit for name, fit in outcomes.items() if isinstance(fit, DrivenStation)}
    skipped = {name: reason for name, reason in outcomes.items() if isinstance(reason, str)}
    if not found:
        raise InputError(
            f"No station can be fitted. {' '.join([*left_out(skipped), *done.failures])} Change "
            "--from, --to, --species or --station. For a window of hours or days, use "
            "--method paper."
        )
    return DrivenDynamics(
        origin=origin,
        notes=(*done.notes, *left_out(skipped), *_notes(subsample, found)),
        failures=done.failures,
        quantities={name: subsample.quantity(name) for name in subsample.variables},
        units=subsample.units,
        stations=found,
        skipped=skipped,
    )


def _check(observations: Observations, species: Sequence[str]) -> None:
    if observations.step != HOUR:
        raise InputError(
            "These equations follow the daily cycle, which daily means do not show. "
            "Give hourly data, or use --method paper."
        )
    if len(species) > MOST_SPECIES:
        raise InputError(f"--species names {len(species)}. Choose {MOST_SPECIES} or fewer.")
    for name in species:
        if describe(name).weather:
            raise InputError(
                f"{name} is weather, which drives the equations and has none of its own. "
                "Drop it from --species."
            )


def _attempt(
    observations: Observations, group: Group, species: Sequence[str], seed: int
) -> tuple[str, DrivenStation | str]:
    """The station with its equations, or with the reason that it can have none."""
    station = group[0].station
    try:
        gases = species or _usual_gases(observations, station)
        return station, _examine(observations, station, gases, seed)
    except InputError as reason:
        return station, reason.message


def _usual_gases(observations: Observations, station: str) -> tuple[str, ...]:
    """NO₂ and O₃, and NO where it varies and is measured for most of their hours."""
    gases = ("no", "no2", "o3")
    readings = observations.matrix(Channel(station, name) for name in gases)
    no = readings[np.isfinite(readings[:, 1:]).all(axis=1), 0]
    measured = no[np.isfinite(no)]
    useful = len(measured) > LEAST_NO_CAPTURE * len(no) and np.ptp(measured) > 0
    return gases if useful else gases[1:]


def _examine(
    observations: Observations, station: str, species: Sequence[str], seed: int
) -> DrivenStation:
    readings = _readings(observations, station, species)

    def final() -> tuple[DrivenEquations, pd.DataFrame]:
        equations, fit = fit_with_runs(observations, station, species)
        return equations, _terms(equations, fit, seed)

    steps: list[Callable[[], Any]] = [partial(validate, observations, station, readings), final]
    validation, (equations, terms) = run_tasks(call, steps)
    return DrivenStation(
        name=observations.site(station).name,
        equations=equations,
        terms=terms,
        cycle=DailyCycle.of(equations),
        critical_points=resting_points(equations),
        measured_day=readings.groupby(readings.index.hour).mean(),
        validation=validation,
    )


def _readings(observations: Observations, station: str, species: Sequence[str]) -> pd.DataFrame:
    columns = {name: observations.values(Channel(station, name)) for name in species}
    readings = pd.DataFrame(columns, observations.times)
    faults = {
        "no readings of {}": readings.count() == 0,
        "the readings of {} are constant": readings.min() == readings.max(),
        "the readings of {} are often negative, which these equations cannot be": (
            (readings < 0).sum() > MOST_NEGATIVE_SHARE * readings.count()
        ),
    }
    for fault, found in faults.items():
        if found.any():
            raise InputError(fault.format(" or ".join(readings.columns[found])))
    return readings


def _terms(equations: DrivenEquations, fit: SparseFit, seed: int) -> pd.DataFrame:
    """Each candidate in each equation that it enters. A conversion enters several."""
    lower, upper, inclusion = fit.bootstrap(seed)
    values = np.column_stack([fit.coefficients, lower, upper])
    rows = [
        (name, product(term) or "1", term.process, size * row[0], *sorted(size * row[1:]), share)
        for name in equations.species
        for term, row, share in zip(equations.terms, values, inclusion, strict=True)
        if (size := term.changes.get(name))
    ]
    columns = ["variable", "term", "process", "coefficient", "lower", "upper", "inclusion"]
    return pd.DataFrame(rows, columns=columns).replace(-0.0, 0.0)


def _notes(observations: Observations, found: Mapping[str, DrivenStation]) -> Iterator[str]:
    def by_clock(fit: DrivenStation) -> bool:
        station = fit.equations.forcing.station
        return geometric_sun(observations, station, observations.times[:1]).basis == "the clock"

    def uncounted(fit: DrivenStation) -> bool:
        species = fit.equations.species
        return OXIDANT.issubset(species) and not converts(species, observations.units)

    gases = ",".join(f"{name}=ppb" for name in sorted(LEIGHTON) if name in observations.variables)
    remarks = {
        "the sun is taken from the clock, for want of coordinates or a time zone": by_clock,
        "the conversions between the gases are left out, since they need units. Give them, as "
        f"in --units {gases}": uncounted,
        "the equations settle on no stable daily cycle": lambda fit: not fit.cycle.stable,
    }
    return wherever(remarks, found)
