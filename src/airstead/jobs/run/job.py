"""`run`: read what is new, check, watch, estimate and forecast, and write the status page."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd

from airstead.data.files import written_whole
from airstead.data.result import Origin, Result
from airstead.data.review import EVENT, REJECT, SILENT, review_table
from airstead.data.wording import listed
from airstead.errors import InputError
from airstead.jobs.review import Edits
from airstead.jobs.run import findings, watching
from airstead.jobs.run.arrivals import Arrivals, take_in
from airstead.jobs.run.cycle import Cycle, remove_leftovers
from airstead.jobs.run.estimates import VirtualSensor, distinct_names, run_forecast, run_proxy
from airstead.jobs.run.findings import Finding
from airstead.jobs.run.result import Status
from airstead.jobs.run.reviewing import ReviewFile
from airstead.jobs.run.settings import Settings
from airstead.jobs.run.state import open_state

OPEN_HOURS = 7 * 24  # for which a flag that has ended stays on the status page
MOST_READING_NOTES = 10


def run(settings: str | PathLike[str], *, retrain: bool = False) -> Status:
    """Do one cycle of a network's routine, as a timer does every hour.

    It writes ``index.html``, ``status.json``, the review table and the tables of estimates.

    Parameters
    ----------
    settings : path
        A TOML file that names the data, the state and output folders, and the jobs.
    retrain : bool, default False
        Train the models of ``[watch]`` and ``[[forecast]]`` again.

    Returns
    -------
    Status
        What is new, and what is still open.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = pathlib.Path(name)
    ...     airstead.simulate(days=3).observations.save(folder / "readings.csv")
    ...     _ = (folder / "network.toml").write_text('data = ["readings.csv"]')
    ...     [airstead.run(folder / "network.toml").read for cycle in range(2)]
    [('readings.csv',), ()]
    """
    given = Settings.of(settings)
    _make_folders(given)
    with open_state(given.state) as state:
        remove_leftovers(given, state)
        arrivals = take_in(given, state)
        _check_has_readings(arrivals)
        review = ReviewFile.of(given, arrivals.archive)
        decisions = [period for period in review.edited if period.decision]
        cycle = Cycle(given, state, arrivals.archive, retrain, decisions)
        status = _status(cycle, arrivals, review)
        # The files come before the commit, so a kill in between repeats news and never loses it.
        status.report(given.output / "index.html")
        with written_whole(given.output / "status.json") as file:
            file.write_text(json.dumps(status.to_dict(), indent=1), encoding="utf-8")
    return status


def _status(cycle: Cycle, arrivals: Arrivals, review: ReviewFile) -> Status:
    archive, now = cycle.archive, pd.Timestamp.now("UTC").floor("s")
    decided, flags = Edits(cycle.decisions, cycle.network), []
    with cycle.step("[check]"):
        flags = findings.flags(cycle)
    cycle.suspect = decided.unanswered(flags)
    watched = watching.alarms(cycle, cycle.settings.watch)
    alarms = [row for row in watched if row["kind"] != EVENT]
    lasting = [*findings.silences(cycle), *alarms]
    with cycle.step("The review table"):
        rows = [*lasting, *_events(watched), *_latest_first(flags)]
        review.write(Edits(review.edited, cycle.network).table_with(_table(cycle, rows)))
    cycle.failures += filter(None, [review.problem])

    undecided = [*decided.unanswered(lasting), *_latest_first(cycle.suspect)]
    stalled, week_ago = list(findings.stalled(cycle, now)), archive.time(archive.end - OPEN_HOURS)
    ongoing = [alarm for alarm in alarms if pd.isna(alarm["to"])]
    faulty = [a for a in ongoing if decided.decision(a) in ("", REJECT)]
    sensors, forecasts = _proxies(cycle, faulty), _forecasts(cycle)
    reading_notes = list(dict.fromkeys(arrivals.notes))[:MOST_READING_NOTES]
    notes = [*arrivals.skipped_in_words(), *reading_notes, *cycle.notes]
    span = f"{archive.time(archive.first):%Y-%m-%d} to {archive.time(archive.end - 1):%Y-%m-%d}"
    data = f"{listed(path.name for path in cycle.settings.data)} ({span})"
    return Status(
        origin=Origin("run", data, {"settings": cycle.settings.path.name}),
        notes=tuple(dict.fromkeys(notes)),
        failures=tuple(cycle.failures),
        recent=cycle.raw(archive.end - OPEN_HOURS, archive.end),
        written=now.tz_convert(archive.zone or "UTC"),
        new=_table(cycle, [f for f in (*stalled, *undecided) if findings.announce(cycle, f)]),
        open=_table(cycle, [f for f in (*stalled, *undecided) if _is_open(f, week_ago)]),
        events=_table(cycle, _events(watched)),
        undecided=len(undecided),
        sensors=tuple(sensors),
        forecasts=forecasts,
        read=tuple(arrivals.read),
        values=arrivals.values,
        skipped=arrivals.skipped,
    )


def _proxies(cycle: Cycle, alarms: Sequence[Finding]) -> list[VirtualSensor]:
    tables, sensors = cycle.settings.proxies, []
    names = distinct_names("proxy", [table["model"].stem for table in tables])
    for name, options in zip(names, tables, strict=True):
        with cycle.step(name):
            sensors += run_proxy(cycle, name, options, alarms)
    return sensors


def _forecasts(cycle: Cycle) -> dict[str, Result]:
    tables, forecasts = cycle.settings.forecasts, {}
    names = distinct_names("forecast", [str(table["target"]) for table in tables])
    for name, options in zip(names, tables, strict=True):
        with cycle.step(name):
            forecasts[name] = run_forecast(cycle, name, options)
    return forecasts


def _is_open(finding: Mapping[str, Any], week_ago: pd.Timestamp) -> bool:
    if pd.isna(finding["to"]) or finding["kind"] == SILENT:
        return True
    return pd.isna(finding.get("raised")) and finding["to"] > week_ago


def _events(rows: Sequence[Finding]) -> list[Finding]:
    return [row for row in rows if row["kind"] == EVENT]


def _latest_first(flags: Sequence[Finding]) -> list[Finding]:
    return sorted(flags, key=lambda flag: (-flag["from"].value, flag["station"], flag["variable"]))


def _table(cycle: Cycle, rows: Sequence[Finding]) -> pd.DataFrame:
    return review_table(rows, cycle.archive.zone)


def _make_folders(settings: Settings) -> None:
    for folder in settings.state, settings.output:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The folder {folder} cannot be made: {error.strerror}.") from error


def _check_has_readings(arrivals: Arrivals) -> None:
    if not arrivals.archive.channels:
        reasons = arrivals.skipped_in_words()[:3]
        problem = "The data holds no hourly readings yet. Add some files."
        raise InputError(" ".join([problem, *reasons]))
