import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import airstead
from airstead import InputError
from airstead.jobs.run.state import open_state

STORED = Path(__file__).parent / "stored_states"
DAY = 24


@pytest.fixture(scope="module")
def record(network):
    """Twenty days with no gaps."""
    table = network.table.loc[:, (["sim1", "sim2"], ["no2", "o3"])].iloc[: 20 * DAY]
    return network.with_table(table.interpolate(limit_direction="both"))


def part(record, start, stop, **changes):
    table = record.table.iloc[start:stop].copy()
    for variable, value in changes.items():
        table["sim1", variable] = value
    return record.with_table(table)


@pytest.fixture
def started(folder, record):
    folder.send("history.csv", part(record, 0, 400))
    assert folder.run().new.empty
    return folder


def kinds(findings):
    return [finding["kind"] for finding in findings]


def test_a_flag_is_new_once_and_open_until_it_is_decided(started, record, cli):
    started.send("1.csv", part(record, 400, 401, no2=2500))
    assert cli("run", started.toml).status == 3
    assert kinds(started.status()["new"]) == ["range"]
    started.send("2.csv", part(record, 401, 402, no2=2400))
    assert cli("run", started.toml).status == 0
    assert (started.status()["new"], kinds(started.status()["open"])) == ([], ["range"])
    started.decide("range", decision="reject", by="Ana")
    assert started.run().open.empty
    started.review.unlink()
    assert started.run().open.empty
    assert started.table()[["decision", "by"]].to_numpy().tolist() == [["reject", "Ana"]]
    ratified = airstead.ratify(started.path / "incoming", started.review)
    assert ratified.series.rejected.sum() == 2


def test_a_review_table_with_a_mistake_is_named_and_left_alone(started, record, cli):
    started.send("1.csv", part(record, 400, 401, no2=2500))
    started.run()
    started.decide("range", decision="rejcet")
    run = cli("run", started.toml)
    assert (run.status, "Did you mean reject" in run.err) == (1, True)
    assert "rejcet" in started.review.read_text()


def test_a_silent_station_is_shown_until_it_sends_again(started, record):
    started.send("1.csv", part(record, 400, 405, no2=np.nan, o3=np.nan))
    assert started.run().open.empty
    started.send("2.csv", part(record, 405, 406, no2=np.nan, o3=np.nan))
    [silent] = started.run().new.to_dict("records")
    assert (silent["station"], silent["from"]) == ("sim1", record.times[400])
    page = (started.path / "public/index.html").read_text()
    assert "NO₂ and O₃: the station has been silent for 6 hours" in page
    started.send("3.csv", part(record, 406, 407, o3=np.nan))
    status = started.run()
    assert (len(status.new), status.open.variable.tolist()) == (0, ["o3"])
    started.decide("silent", decision="accept")
    started.send("4.csv", part(record, 407, 409, o3=np.nan))
    assert started.run().open.empty


def test_a_network_that_sends_nothing_is_new_once(started, monkeypatch):
    later = pd.Timestamp.now("UTC") + pd.Timedelta(hours=7)
    monkeypatch.setattr(pd.Timestamp, "now", lambda zone=None: later.tz_convert(zone))
    assert started.run().new.finding.tolist() == ["no station has sent a new hour for 7 hours"]
    status = started.run()
    assert (len(status.new), len(status.open)) == (0, 1)


def test_a_proxy_that_fails_stops_nothing_else(started, record):
    started.set('[[proxy]]\nmodel = "lost.airstead"')
    started.send("1.csv", part(record, 400, 401, no2=2500))
    status = started.run()
    assert (len(status.new), "lost.airstead" in status.failures[0]) == (1, True)


def test_two_cycles_cannot_overlap(started):
    with open_state(started.path / "state"), pytest.raises(InputError, match="Another cycle"):
        started.run()


@pytest.mark.slow
@pytest.mark.parametrize("file", ["review.csv", "status.json"])
def test_a_kill_leaves_the_state_whole_and_loses_no_news(started, record, file):
    started.send("1.csv", part(record, 400, 401, no2=2500))
    script = (
        "import airstead, os, sys\n"
        "def die(event, names):\n"
        f"    if event == 'os.rename' and str(names[1]).endswith({file!r}): os._exit(137)\n"
        "sys.addaudithook(die)\n"
        f"airstead.run({str(started.toml)!r})"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 137
    status = started.run()
    assert (status.read, status.new.kind.tolist()) == (("incoming/1.csv",), ["range"])
    assert not list(started.path.rglob("*.part"))


def test_a_state_that_is_newer_or_damaged_is_refused(started):
    with closing(sqlite3.connect(path := started.path / "state/state.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="has format 99"):
        started.run()
    path.write_text("not a database" * 100)
    with pytest.raises(InputError, match="name a new state folder"):
        started.run()


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
def test_a_stored_state_opens_whole(stored, tmp_path):
    shutil.copytree(stored, folder := tmp_path / "copy")
    status = airstead.run(folder / "network.toml")
    assert (status.read, len(status.new)) == ((), 0)
    assert status.open[["variable", "kind"]].to_numpy().tolist() == [["o3", "negative"]]
    assert status.recent.table["8", "no2"].tolist() == [20, 2500, 22, 23]
    assert str(status.until) == "2021-03-01 04:00:00+01:00"
    assert "span check" in (folder / "public/review.csv").read_text()
