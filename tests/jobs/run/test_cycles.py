"""Cycles with a watch, a proxy and a forecast."""

import shutil

import numpy as np
import pandas as pd
import pytest

import airstead

pytestmark = pytest.mark.slow

TRUSTED, FIRST, LAST = 90, 100, 130  # days
SETTINGS = """
[reading]
timezone = "+01:00"
[watch]
target = ["o3"]
trusted_until = 2021-05-30
[[proxy]]
model = "o3.airstead"
[[forecast]]
target = "o3"
station = "sim2"
hours = 3
threshold = 120
"""


@pytest.fixture(scope="module")
def damaged(network):
    table = network.table.iloc[: 24 * LAST].copy()
    o3, no2 = (table.columns.get_loc(("sim1", name)) for name in ("o3", "no2"))
    table.iloc[24 * FIRST :, o3] *= 0.5
    table.iloc[24 * 110 + 23, no2] = 400  # a spike that only the next day's file shows
    table.iloc[24 * 121 + 10 : 24 * 122 + 20, no2] = 31.0  # stuck across the end of June
    return network.with_table(table)


def days(record, first, last):
    return record.rows(slice(24 * first, 24 * last))


@pytest.fixture(scope="module")
def folders(new_folder, damaged):
    """One is fed a month day by day, and the other gets it in one file."""
    daily, batch = new_folder(SETTINGS), new_folder()
    proxy = airstead.fit(days(damaged, 0, TRUSTED), "o3", station="sim1", neighbours=1)
    proxy.save(daily.path / "o3.airstead")
    daily.send("history.parquet", days(damaged, 0, FIRST))
    daily.run()
    shutil.copytree(daily.path, batch.path, dirs_exist_ok=True)
    batch.send("month.parquet", days(damaged, FIRST, LAST))
    order = [*range(FIRST, LAST)]
    order[5:8] = order[6], order[7], order[5]  # one file is two days late
    statuses = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(airstead.Result, "report", lambda *_: None)
        for day in order:
            daily.send(f"{day}.parquet", days(damaged, day, day + 1))
            statuses.append(daily.run())
    return daily, statuses, batch, batch.run()


def test_day_by_day_gives_the_tables_of_one_batch(folders):
    daily, statuses, batch, status = folders
    assert not any(one.failures for one in (*statuses, status))
    names = sorted(file.name for file in (batch.path / "public").glob("*.csv"))
    assert {"forecast-o3.csv", "proxy-o3-2021-07.csv", "review.csv"} <= set(names)
    for name in names:
        ours, theirs = (pd.read_csv(folder.path / "public" / name) for folder in (daily, batch))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-5, obj=name)


def test_each_finding_is_new_once(folders):
    _, statuses, _, status = folders
    key = ["station", "variable", "from", "kind"]
    new, once = pd.concat([one.new for one in statuses]), status.new
    new, once = (t[t.kind != "silent"].sort_values(key)[key].to_numpy() for t in (new, once))
    assert new.tolist() == once.tolist()
    assert {"spike", "stuck"} < set(once[:, -1])


def test_the_alarms_and_estimates_are_those_of_the_commands(folders, damaged):
    daily, statuses, *_ = folders
    alarms = airstead.watch(damaged, "o3", trusted_until="2021-05-30").to_frame()
    ours = daily.table().dropna(subset="raised")
    assert pd.to_datetime(ours.raised).tolist() == alarms.raised.dropna().tolist() != []
    theirs = airstead.predict(daily.path / "o3.airstead", damaged).to_frame().set_index("time")
    may = pd.read_csv(daily.path / "public/proxy-o3-2021-05.csv")
    np.testing.assert_allclose(may.value, theirs.loc["2021-05"].value, rtol=1e-3, atol=0.01)
    [sensor] = statuses[-1].estimates.to_dict("records")
    assert sensor["standing_in"]
    assert "low" in sensor["reason"]


def test_a_decision_closes_an_alarm(folders):
    _, _, batch, status = folders
    [kind] = status.open.dropna(subset="raised").kind
    batch.decide(kind, decision="accept")
    status = batch.run()
    assert kind not in set(status.open.kind)
    assert not status.estimates.standing_in.any()


def test_a_past_month_is_estimated_again_only_when_a_decision_changes_its_inputs(folders):
    _, _, batch, _ = folders
    june, written = batch.path / "public/proxy-o3-2021-06.csv", []
    for gain, reason in ("2", "span"), ("2", "span check"), ("3", "span check"):
        batch.decide("spike", decision="correct", gain=gain, reason=reason)
        assert not batch.run().failures
        written.append((june.stat().st_mtime_ns, june.read_text()))
    assert written[0] == written[1]
    assert written[1][1] != written[2][1]


def test_it_trains_only_when_asked_or_when_the_settings_change(folders):
    daily, statuses, *_ = folders

    def trained(status):
        return [note for note in status.notes if note.endswith("was trained.")]

    assert not any(map(trained, statuses))
    daily.set(SETTINGS.replace("05-30", "05-29"))
    assert trained(daily.run()) == ["The model of [watch] was trained."]
    assert len(trained(daily.run(retrain=True))) == 2
    assert not trained(daily.run())
    assert len(list((daily.path / "state/models").iterdir())) == 2
