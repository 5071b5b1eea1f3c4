"""`demo`: every job in turn, on a simulated network whose faults are known."""

import tempfile
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from airstead.data.observations import Channel, Observations
from airstead.data.result import Origin, Result, figure
from airstead.data.simulation import simulate
from airstead.data.wording import chance, counted, listed
from airstead.jobs.check.job import check
from airstead.jobs.dynamics import dynamics
from airstead.jobs.effect.job import effect
from airstead.jobs.fill.job import fill
from airstead.jobs.forecast.job import forecast
from airstead.jobs.inspect.job import inspect
from airstead.jobs.options import check_options
from airstead.jobs.plan.job import plan
from airstead.jobs.proxy.fit import fit
from airstead.jobs.proxy.predict import predict
from airstead.jobs.rank.job import rank
from airstead.jobs.ratify import ratify
from airstead.jobs.reconstruct.job import reconstruct
from airstead.jobs.run.job import run
from airstead.jobs.stats.job import stats
from airstead.jobs.trend.job import trend
from airstead.jobs.watch.job import watch
from airstead.parallel.threads import run_tasks

STATIONS = 5
DOWN, DOWN_FROM, DOWN_TO = Channel("sim2", "no2"), "2021-02-01", "2021-03-14"
FAULTY, FAULTY_FROM, LOSS = Channel("sim3", "o3"), "2021-10-15", 0.25
ABSENT = Channel("sim5", "o3")
SPIKED, SPIKE_AT, SPIKE = Channel("sim4", "co"), "2021-12-10 03:00", 9.0
TREATED, TREATED_FROM, FALL = Channel("sim1", "pm10"), "2021-10-01", 0.2
THRESHOLD = 90  # µg/m³ of ozone
DATA, MODEL, REVIEW, SETTINGS = "network.csv", "o3.airstead", "review.csv", "network.toml"
FILES = {
    "fit": f"{DATA} -o {MODEL}",
    "predict": f"{MODEL} {DATA}",
    "check": f"{DATA} -o {REVIEW}",
    "ratify": f"{DATA} --decisions {REVIEW}",
    "run": SETTINGS,
}
DECEMBER = {"from_": "2021-12-01"}
SUMMER = {"from_": "2021-06-01", "to": "2021-08-15"}
TERMINAL = 80  # letters across


@dataclass(frozen=True)
class Stop:
    """One job of the tour. `brief` puts its result in a sentence, given the network's truth."""

    question: str
    job: Callable[..., Result]
    options: Mapping[str, Any]
    brief: Callable[[Any, Observations], str]

    @property
    def name(self) -> str:
        return self.job.__name__

    @property
    def command(self) -> str:
        """The same job on the command line, with the network in the file `DATA`."""
        flags = (f"--{k.rstrip('_').replace('_', '-')} {v}" for k, v in self.options.items())
        return " ".join(["airstead", self.name, FILES.get(self.name, DATA), *flags])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Tour(Result):
    """Each job's result under its name, and the network that they were run on."""

    drawn_by: ClassVar[str] = "tour"

    network: Observations
    stops: tuple[Stop, ...]
    results: Mapping[str, Result]
    findings: Mapping[str, str]

    def answer(self) -> str:
        return (
            f"Every job was run on a simulated network of {STATIONS} stations, hourly through "
            f"2021. {DOWN.label()} was down from {DOWN_FROM} to {DOWN_TO}, {FAULTY.label()} reads "
            f"{LOSS:.0%} low from {FAULTY_FROM}, {SPIKED.label()} has one spike, and "
            f"{ABSENT.label()} was never measured. A measure lowered {TREATED.label()} by "
            f"{FALL:.0%} from {TREATED_FROM}."
        )

    def overview(self) -> pd.DataFrame:
        return pd.DataFrame({"job": list(self.findings), "finding": list(self.findings.values())})

    def summary(self) -> str:
        lines = (
            textwrap.fill(finding, TERMINAL, initial_indent=f"{job:13}", subsequent_indent=13 * " ")
            for job, finding in self.findings.items()
        )
        return "\n".join([textwrap.fill(self.answer(), TERMINAL), "", *lines])

    def to_frame(self) -> pd.DataFrame:
        """The network's readings, on which the commands can be tried."""
        return self.network.to_frame()

    def _fields(self) -> dict[str, Any]:
        jobs = [{"job": s.name, "question": s.question, "command": s.command} for s in self.stops]
        return {"jobs": [job | {"finding": self.findings[job["job"]]} for job in jobs]}


def demo(*, seed: int = 0) -> Tour:
    """Run every job on a year of a simulated network.

    Parameters
    ----------
    seed : int, default 0
        Draws the network.

    Returns
    -------
    Tour
        Each job's result, under its name in `results`.

    Examples
    --------
    >>> airstead.demo().results["watch"].alarms[0].station
    'sim3'
    """
    check_options(seed=seed)
    simulation = simulate(STATIONS, seed=seed)
    network = _with_faults(simulation.observations)
    results = _visit({stop.name: stop for stop in STOPS}, network)
    return Tour(
        origin=Origin.of("demo", network, seed=seed),
        notes=network.notes,
        network=network,
        stops=STOPS,
        results=results,
        findings={stop.name: stop.brief(results[stop.name], simulation.truth) for stop in STOPS},
    )


def _with_faults(sound: Observations) -> Observations:
    table = sound.table.copy()
    analyser = [channel for channel in sound.channels if channel.instrument == DOWN.instrument]
    table.loc[DOWN_FROM:DOWN_TO, analyser] = np.nan
    table.loc[FAULTY_FROM:, [FAULTY]] = (table.loc[FAULTY_FROM:, [FAULTY]] * (1 - LOSS)).round()
    table.loc[SPIKE_AT, SPIKED] = SPIKE
    table.loc[TREATED_FROM:, [TREATED]] = (table.loc[TREATED_FROM:, [TREATED]] * (1 - FALL)).round()
    return sound.with_table(table.drop(columns=[ABSENT]))


def _visit(stops: Mapping[str, Stop], network: Observations) -> dict[str, Result]:
    """Run the jobs in an order that keeps a second core busy on first use.

    Numba compiles one kernel at a time. So `fill` compiles the pipeline first, and the jobs that
    need nothing else then run while `rank` and `dynamics` compile theirs.
    """

    def visit(name: str, *model: Result) -> Result:
        return stops[name].job(*model, network, **stops[name].options)

    results = {"fill": visit("fill")}
    rest = ["rank", "reconstruct", "forecast", "plan", "dynamics", "fit", "stats", "watch"]
    rest += ["check", "trend", "effect", "inspect"]
    results |= zip(rest, run_tasks(visit, rest, "Touring"), strict=True)
    decisions = results["check"].to_frame().assign(decision="reject")
    results["ratify"] = ratify(network, decisions, **stops["ratify"].options)
    return results | {"predict": visit("predict", results["fit"]), "run": _cycle(network)}


def _cycle(network: Observations) -> Result:
    """One cycle of `run`, a few days after the spike, in a folder that is then removed."""
    with tempfile.TemporaryDirectory() as name:
        network.between(DECEMBER["from_"], "2021-12-13").save(Path(name, DATA))
        Path(name, SETTINGS).write_text(f'data = ["{DATA}"]\n', encoding="utf-8")
        return run(Path(name, SETTINGS))


def _inspected(found: Any, _: Observations) -> str:
    gap = found.gaps.iloc[0]
    return (
        f"{len(found.series)} series. The longest gap is {gap.hours / 24:.0f} days, of "
        f"{Channel(gap.station, gap.variable).label()}."
    )


def _ranked(found: Any, _: Observations) -> str:
    return f"{listed(found.table.label[:3])} tell most about {found.target.label()}."


def _fitted(found: Any, _: Observations) -> str:
    rmse = figure(found.validation.rmse)
    return f"A proxy for {found.target.label()} has an RMSE of {rmse} µg/m³ in validation."


def _predicted(found: Any, _: Observations) -> str:
    rmse, held = figure(found.skill.rmse), found.skill.coverage
    return f"On later data its RMSE is {rmse}, and its 90% interval holds {held:.0%}."


def _filled(found: Any, truth: Observations) -> str:
    rows = found.to_frame().query("source == 'filled'")
    return f"{len(rows):,} hours of {DOWN.label()}, {_against(truth, DOWN, rows)}."


def _assessed(found: Any, truth: Observations) -> str:
    mean = found.statistics.query("name == 'annual_mean'").iloc[0]
    return (
        f"Its annual mean is {figure(mean.measured)} µg/m³ as measured and {figure(mean.estimate)} "
        f"with the gaps filled. The truth is {figure(truth.values(DOWN).mean())}."
    )


def _reconstructed(found: Any, truth: Observations) -> str:
    return f"{ABSENT.label()}, {_against(truth, ABSENT, found.to_frame())}."


def _against(truth: Observations, channel: Channel, estimates: pd.DataFrame) -> str:
    errors = estimates.value - truth.table[channel].loc[estimates.time].to_numpy()
    return f"within {figure((errors**2).mean() ** 0.5)} µg/m³ of the truth (RMSE)"


def _identified(found: Any, _: Observations) -> str:
    ((station, equations),) = found.stations.items()
    cycle = "a stable" if equations.cycle.stable else "an unstable"
    return f"The rate equations at {station} have {cycle} daily cycle."


def _watched(found: Any, _: Observations) -> str:
    alarms = (
        f"{alarm.channel.label()} {found.finding(alarm)}: alarm on {alarm.raised:%Y-%m-%d}."
        for alarm in found.alarms
    )
    return " ".join(alarms) or "No alarm."


def _forecast(found: Any, _: Observations) -> str:
    peak = found.forecasts.loc[found.forecasts.value.idxmax()]
    return (
        f"O₃ peaks at {figure(peak.value)} µg/m³ at {peak.time:%H:%M}. Its chance of exceeding "
        f"{THRESHOLD} then is {chance(peak.probability)}."
    )


def _checked(found: Any, _: Observations) -> str:
    flags = (
        f"{Channel(f.station, f.variable).label()} ({f.kind})" for f in found.flags.itertuples()
    )
    return f"Flagged: {listed(flags) or 'nothing'}."


def _ratified(found: Any, _: Observations) -> str:
    rejected = counted(int((found.to_frame().flag == "rejected").sum()), "reading")
    return f"With every flag rejected, it leaves out {rejected}, and keeps the raw values."


def _attributed(found: Any, _: Observations) -> str:
    row = found.effects.iloc[0]
    return f"{TREATED.label()} changed by {row.change:+.0%} ({row.lower:+.0%} to {row.upper:+.0%})."


def _first_line(found: Any, _: Observations) -> str:
    return found.answer().splitlines()[0]


_OZONE = {"target": "o3", "station": "sim1"}
_TREATED = {"target": TREATED.variable, "station": TREATED.station}
_OUTAGE = {"target": DOWN.variable, "station": DOWN.station}
STOPS = (
    Stop("What is in these files, and what is missing?", inspect, {}, _inspected),
    Stop("Which measurements tell me about ozone?", rank, _OZONE | SUMMER, _ranked),
    Stop(
        "Can I have ozone here without the analyser?", fit, _OZONE | {"to": "2021-09-01"}, _fitted
    ),
    Stop(
        "Does that hold on new data?",
        predict,
        {"from_": "2021-09-01", "to": "2021-09-29"},
        _predicted,
    ),
    Stop(
        "What did the analyser miss while it was down?",
        fill,
        _OUTAGE | {"to": "2021-06-01"},
        _filled,
    ),
    Stop("Did the year meet its limits?", stats, _OUTAGE, _assessed),
    Stop(
        "What is ozone at a site that never measured it?",
        reconstruct,
        {"target": "o3"} | SUMMER,
        _reconstructed,
    ),
    Stop(
        "What equations do NO₂ and O₃ follow?", dynamics, {"station": "sim1"} | SUMMER, _identified
    ),
    Stop("Which readings are suspect?", check, {"target": "co"} | DECEMBER, _checked),
    Stop("I have decided. What is the ratified record?", ratify, DECEMBER, _ratified),
    Stop(
        "Has an analyser drifted?", watch, {"target": "o3", "trusted_until": "2021-09-01"}, _watched
    ),
    Stop(
        "Will tomorrow exceed the threshold?",
        forecast,
        _OZONE | {"threshold": THRESHOLD, "from_": "2021-04-01", "to": "2021-08-01"},
        _forecast,
    ),
    Stop("Is the air getting cleaner, weather apart?", trend, _TREATED, _first_line),
    Stop("Did the measure work?", effect, _TREATED | {"start": TREATED_FROM}, _attributed),
    Stop(
        "Which instruments can go?",
        plan,
        {"retire": 2, "from_": "2021-04-01", "to": "2021-10-01"},
        _first_line,
    ),
    Stop("What is wrong just now?", run, {}, _first_line),
)
