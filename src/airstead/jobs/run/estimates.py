"""The proxies and forecasts of a cycle, and their tables in the output folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import airstead
from airstead.data.files import write_table
from airstead.data.observations import Channel, Observations
from airstead.data.result import Result
from airstead.data.units import convert
from airstead.errors import InputError
from airstead.jobs.proxy.fit import opened
from airstead.jobs.proxy.fleet import FleetPrediction
from airstead.jobs.proxy.predict import Predicted
from airstead.jobs.proxy.prediction import Prediction
from airstead.jobs.run.cycle import Cycle
from airstead.jobs.run.findings import Finding
from airstead.jobs.run.settings import Options
from airstead.jobs.run.state import file_digest, fingerprint

YEAR_HOURS = 365 * 24
SHOWN_HOURS = 72  # of each proxy, on the status page
ISSUE_HOURS = 7 * 24  # by which a target's last reading may lie before the record's


@dataclass(frozen=True)
class VirtualSensor:
    """One series of a proxy, in the last hours."""

    channel: Channel
    unit: str | None
    level: float
    recent: pd.DataFrame  # `value`, `lower`, `upper` and `measured`, by time
    reason: str  # why it stands in for its analyser; empty where it need not


def distinct_names(kind: str, words: Sequence[str]) -> list[str]:
    """File names such as `proxy-o3`, with a number where a word comes again."""
    plain = [re.sub(r"[^\w.@-]+", "_", word) for word in words]
    counts = (plain[: k + 1].count(word) for k, word in enumerate(plain))
    return [f"{kind}-{w}" + f"-{n}" * (n > 1) for w, n in zip(plain, counts, strict=True)]


def run_proxy(
    cycle: Cycle, name: str, options: Options, alarms: Sequence[Finding]
) -> list[VirtualSensor]:
    """Write a table for each month whose inputs changed, and return the last hours."""
    archive, model = cycle.archive, opened(options["model"])
    # A model of the first format states no history, and adapting remembers for long.
    history = YEAR_HOURS if options.get("adapt") or not model.history else model.history
    settings = fingerprint(file_digest(options["model"]), {**options, "model": None})
    known, months = cycle.state.get(name, {}), archive.months()
    for month, (start, stop) in months.items():
        path, last = cycle.settings.output / f"{name}-{month}.csv", stop == archive.end
        inputs = settings + cycle.fingerprint_of_decided(start - history, stop)
        current = known.get(month) == [inputs, path.exists()]
        if not last and (current or not archive.revision_of(start, stop)):
            continue
        window = cycle.decided(start - history, stop)
        try:
            result = airstead.predict(data=window, **{**options, "model": model})
        except InputError:
            if last:
                raise
        else:  # an earlier month may well lack the inputs
            table = result.to_frame()
            write_table(table[table["time"] >= archive.time(start)], path)
        known[month] = [inputs, path.exists()]
        cycle.state.put(name, known)
    level = options.get("level", model.settings.level)
    sensors = list(_sensors(cycle, table, window, level, alarms))
    cycle.failures += (f"{name}: {failure}" for failure in result.failures)
    # Beside a faulty analyser, even a sound proxy has large errors.
    if _needs_retraining(result) and not any(sensor.reason for sensor in sensors):
        cycle.notes.append(
            f"{options['model'].name} has larger errors than in its validation. If the analyser "
            "is sound, renew it with `airstead fit --update`."
        )
    return sensors


def _needs_retraining(result: Predicted) -> bool:
    if isinstance(result, FleetPrediction):
        return any(map(_needs_retraining, result.predictions.values()))
    checkups = [result.checkup] if isinstance(result, Prediction) else result.checkups.values()
    return any(checkup.retrain for checkup in checkups)


def _sensors(
    cycle: Cycle,
    table: pd.DataFrame,
    decided: Observations,
    level: float,
    alarms: Sequence[Finding],
) -> Iterator[VirtualSensor]:
    raw = cycle.raw(cycle.archive.end - SHOWN_HOURS, cycle.archive.end)
    faulty = {Channel(alarm["station"], alarm["variable"]).instrument: alarm for alarm in alarms}
    for key, rows in table.groupby(["station", "variable"], observed=True):
        channel, unit = Channel(*key), rows["unit"].iloc[0]
        unit, measured = None if pd.isna(unit) else unit, raw.values(channel)
        if unit and raw.units.get(channel.variable):
            measured = convert(measured, channel.variable, raw.units[channel.variable], unit)
        recent = rows.set_index("time")[["value", "lower", "upper"]]
        recent = recent.set_axis(recent.index.tz_convert(raw.times.tz)) if raw.times.tz else recent
        reason = ""
        if channel not in raw:
            reason = "the station has no such analyser"
        elif pd.isna(measured[-1]):
            reason = "the analyser has sent no reading"
        elif pd.isna(decided.values(channel)[-1]):
            reason = "the reading is flagged or rejected"
        elif channel.instrument in faulty:
            reason = f"the analyser {faulty[channel.instrument]['finding']}"
        recent = recent.reindex(raw.times).assign(measured=measured)
        yield VirtualSensor(channel, unit, level, recent, reason)


def run_forecast(cycle: Cycle, name: str, options: Options) -> Result:
    """Forecast from the last readings, with the model that was trained once."""
    from airstead.jobs.forecast.model import ForecastModel
    from airstead.models.stored import open_model

    archive, path = cycle.archive, cycle.settings.output / f"{name}.csv"

    def train(file: Path) -> None:
        record = cycle.decided(archive.first, archive.end)
        airstead.forecast(record.with_table(record.table), **options, save=file)

    try:
        file = options.get("model") or cycle.model(name, options, train)
        model = open_model(file, ForecastModel)
        recent = cycle.decided(archive.end - model.history - ISSUE_HOURS, archive.end)
        result = airstead.forecast(recent, **{**options, "model": model})
    except InputError:
        path.unlink(missing_ok=True)  # an old forecast must not pass for a new one
        raise
    result.save(path)
    cycle.failures += (f"{name}: {failure}" for failure in result.failures)
    if "model" not in options:
        first, end = cycle.trained(name)["hours"]
        if archive.end - end > min(end - first, YEAR_HOURS):
            days = (archive.end - end) // 24
            cycle.notes.append(
                f"The model of {name} has not learned from the last {days} days. Run once with "
                "--retrain."
            )
    return result
