"""`watch` in a cycle. It judges whole days, and carries on from the days that it has seen."""

from pathlib import Path
from typing import Any

import pandas as pd

import airstead
from airstead.data.clock import moment
from airstead.errors import InputError, with_keywords
from airstead.jobs.run.cycle import Cycle
from airstead.jobs.run.findings import Finding
from airstead.jobs.run.settings import Options
from airstead.jobs.run.state import file_digest, fingerprint

NAME = "[watch]"
TIMES = ("from", "to", "since", "raised", "closed")


def alarms(cycle: Cycle, options: Options | None) -> list[Finding]:
    """All alarms and events since the trusted period. If `watch` fails, the last ones stand."""
    if options is None:
        return []
    with cycle.step(NAME):
        _update(cycle, options)
    known = cycle.state.get("watch", {"rows": [], "notes": []})
    cycle.notes += map(with_keywords, known["notes"])
    return [row | {name: _time(cycle, row.get(name)) for name in TIMES} for row in known["rows"]]


def _update(cycle: Cycle, options: Options) -> None:
    archive, state = cycle.archive, cycle.state
    path = options.get("model") or _trained(cycle, options)
    inputs = fingerprint(file_digest(path), options, cycle.excluded, airstead.__version__)
    known = state.get("watch", {})
    resumes = known.get("inputs") == inputs
    changed = archive.unwatched or archive.end
    if resumes and changed >= known["end"] > archive.end - 24:
        return

    from airstead.jobs.watch.model import WatchModel
    from airstead.models.stored import open_model

    model = open_model(path, WatchModel)
    until = archive.hour(moment(model.trusted_until, archive.zone, "trusted_until"))
    if (end := archive.end - (archive.end - until) % 24) <= until:
        return
    start = max(min(known["end"], changed), until) if resumes else until
    result = airstead.watch(
        cycle.raw(start - model.history, end),
        **{key: options[key] for key in ("target", "station") if key in options},
        model=model,
        resume=state.get_arrays("watch") if resumes and start > until else None,
    )
    state.put_arrays("watch", result.progress, compress=False)  # its numbers hardly shrink
    found = {"rows": result.to_frame(), "notes": [*result.notes, *result.failures]}
    state.put("watch", {"inputs": inputs, "end": end, **found})
    archive.unwatched = None
    archive.save()


def _trained(cycle: Cycle, options: Options) -> Path:
    archive = cycle.archive
    until = archive.hour(moment(options["trusted_until"], archive.zone, "trusted_until"))
    if archive.end < until:
        raise InputError("The readings end before trusted_until. It starts once they reach it.")

    def train(path: Path) -> None:
        trusted = cycle.decided(archive.first, until + 24, without_suspect=False)
        airstead.watch(trusted.with_table(trusted.table), **options, save=path)

    path = cycle.model(NAME, options, train)
    if archive.revision_of(archive.first, until - 24) > cycle.trained(NAME)["revision"]:
        cycle.notes.append(
            "Readings in the trusted period have changed since [watch] was trained. Run once "
            "with --retrain."
        )
    return path


def _time(cycle: Cycle, text: Any) -> pd.Timestamp:
    return moment(text, cycle.archive.zone, "The state's time") if text else pd.NaT
