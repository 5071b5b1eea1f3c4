"""Every job, through Python and the command line, on three sizes of data."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from printing import print_table

import airstead
from timing.bench import Bench, Row
from timing.command_line import run_command
from timing.processes import Run

# What each job is asked, by the station that it names and the time from which `watch` watches.
JOBS = {
    "inspect": "",
    "convert": "",
    "rank": "--target o3 --station {station}",
    "fit": "--target o3 --station {station}",
    "predict": "",
    "fill": "--target o3",
    "stats": "--target o3 --station {station}",
    "reconstruct": "--target o3 --station {station}",
    "dynamics": "--station {station}",
    "check": "--target o3 --station {station}",
    "ratify": "",
    "watch": "--target o3 --station {station} --trusted-until {trusted}",
    "forecast": "--target o3 --station {station}",
    "trend": "--target o3 --station {station}",
    "effect": "--target o3 --station {station} --start {trusted}",
    "plan": "--target o3 --retire 1 --release all",
}
TENFOLD_STATIONS = 255  # of six series each, where Madrid has 153 series
HEADER = ["Job", "Asked", "Python", "Command line"]


@dataclass(frozen=True)
class Setting:
    """One standard table, and what the requests need to know of it."""

    title: str
    table: Callable[[Bench], Path]
    station: str
    trusted: str = "2019-01-01"
    instead: Mapping[str, "Setting"] = field(default_factory=dict)  # for jobs that need more

    def filled_in(self, request: str) -> str:
        return request.format(station=self.station, trusted=self.trusted)


def madrid_part(stations: str, start: str, end: str, bench: Bench) -> Path:
    def write(path: Path) -> None:
        data = airstead.read(bench.public("madrid"), from_=start, to=end)
        data.with_table(data.table[stations.split()]).save(path)

    return bench.kept(f"madrid-{stations.replace(' ', '-')}-{start}-{end}.parquet", write)


APRIL = "2018-04-01", "2018-05-01"
THREE_STATIONS = Setting("three stations", partial(madrid_part, "8 16 35", *APRIL), "8")
HALF_YEAR = Setting("half a year", partial(madrid_part, "8", "2017-11-01", APRIL[1]), "8", APRIL[0])
TWO_YEARS = Setting("two years", partial(madrid_part, "8", "2017-06-01", "2019-06-01"), "8")
SETTINGS = {
    "small": Setting(
        "A month of one station (Madrid 8, April 2018)",
        partial(madrid_part, "8", *APRIL),
        "8",
        instead={
            "reconstruct": THREE_STATIONS,
            "stats": Setting("a year", partial(madrid_part, "8", "2018-01-01", "2019-01-01"), "8"),
            "plan": THREE_STATIONS,
            **dict.fromkeys(["watch", "trend"], HALF_YEAR),
            "effect": TWO_YEARS,
        },
    ),
    "medium": Setting("Madrid: 24 stations, 2017 to 2019", lambda b: b.public("madrid"), "8"),
    "large": Setting(
        f"Ten times Madrid's series: {TENFOLD_STATIONS} simulated stations, three years",
        lambda bench: bench.simulated(TENFOLD_STATIONS, 3 * 365),
        "sim1",
    ),
}


@dataclass(frozen=True)
class Desk:
    """Runs jobs, and keeps their outputs in `folder`, where `predict` finds the model of `fit`."""

    bench: Bench
    folder: Path

    def run(self, job: str, request: str, setting: Setting, cold: bool = False) -> Run:
        data = setting.table(self.bench)
        model = self.folder / f"{data.stem}.airstead"
        if job == "predict" and not model.exists():
            self.run("fit", JOBS["fit"], setting)
        inputs = [model, data] if job == "predict" else [data]
        if job == "ratify":
            review = self.folder / "review.csv"
            review.write_text(f"station,variable,from,to,decision\n{setting.station},o3,,,reject\n")
            inputs += ["--decisions", review]
        output = model if job == "fit" else self.folder / "output.parquet"
        output.unlink(missing_ok=True)  # a review table would be searched for decisions
        words = [job, *inputs, *setting.filled_in(request).split(), "-o", output]
        side, runner = partial(run_command, list(map(str, words))), self.bench.runner
        return runner.cold(side) if cold else runner.warm(side, repeat=False)


def report(bench: Bench) -> None:
    chosen = [job for job in JOBS if bench.wants(job)]
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(bench, Path(folder))
        for size, setting in SETTINGS.items():
            if chosen and size in bench.sizes:
                cold = size == "small"
                print(f"## {setting.title}\n")
                print_table(
                    [*HEADER, *(["Python, cold", "Command line, cold"] if cold else [])],
                    (row for job in chosen for row in _rows(desk, job, setting, cold)),
                )


def asked(request: str) -> str:
    return f"`{request}`" if request else ""


def _rows(desk: Desk, job: str, usual: Setting, cold: bool) -> Iterator[Row]:
    setting = usual.instead.get(job, usual)

    def costs() -> Iterator[Row]:
        runs = [desk.run(job, JOBS[job], setting, state) for state in (False, True)[: 1 + cold]]
        yield [cost for run in runs for cost in (run.first, run.process)]

    more = "" if setting is usual else f", on {setting.title}"
    return desk.bench.attempt([f"`{job}`", asked(setting.filled_in(JOBS[job])) + more], costs())
