import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import airstead
from airstead import InputError

T = pd.date_range("2018-04-13", periods=6, freq="h", tz="Europe/Madrid")
RAW = pd.DataFrame({"time": T, "station": "8", "no [ppb]": 4.0, "no2 [ppb]": 10.0})
NAN = np.nan


def row(start, end, decision, **more):
    when = {"from": T[start], "to": end and T[end]}
    return {"station": "8", "variable": "no2", **when, "decision": decision, **more}


def ratified(*rows, variable="no2"):
    table = airstead.ratify(RAW, pd.DataFrame(rows)).to_frame()
    return table[table.variable == variable]


def test_each_decision_gives_its_value_flag_and_reason_beside_the_raw_reading():
    table = ratified(
        row(1, 2, "reject", reason="span check"),
        row(2, 3, "correct", gain=1.5, offset=-2),
        row(3, 4, "accept", reason="a bonfire", gain=3),
        row(4, 5, "", finding="jumps", gain=2),
    )
    assert list(table) == ["time", "station", "variable", "raw", "value", "flag", "reason", "unit"]
    assert_allclose(table[["raw", "value"]].T, [[10] * 6, [10, NAN, 13, 10, 10, 10]])
    assert " ".join(table.flag) == "valid rejected corrected valid undecided valid"
    assert table.reason.dropna().tolist() == ["span check", "a bonfire", "jumps"]


def test_a_correction_ramps_between_two_calibrations_whatever_part_is_read():
    ramp = row(1, 5, "correct", gain=1, gain_end=1.4, offset_end=-4)
    assert_allclose(ratified(ramp | {"offset_end": None}).value, [10, 10, 11, 12, 13, 10])
    assert_allclose(ratified(ramp | {"gain_end": None}).value, [10, 10, 9, 8, 7, 10])
    late = airstead.ratify(RAW, pd.DataFrame([ramp | {"gain_end": 1.8}]), from_=T[3])
    assert_allclose(late.observations.table["8", "no2"], [12, 13, 10])


def test_a_rejection_holds_within_a_correction_and_an_event_changes_nothing():
    rows = row(1, 2, "reject"), row(0, 3, "correct", gain=2), row(0, None, "reject", kind="event")
    assert_allclose(ratified(*rows).value, [20, NAN, 20, 10, 10, 10])


def test_an_alarm_rejects_its_whole_analyser_but_corrects_only_what_it_names():
    rows = row(0, 1, "reject", raised=T[1]), row(1, 2, "correct", offset=5, raised=T[2])
    table = ratified(*rows, variable="no")
    assert table.flag.tolist()[:3] == ["rejected", "undecided", "valid"]
    both = ratified(rows[1] | {"variable": "no2, no"}, variable="no")
    assert both.value.tolist()[:3] == [4, 9, 4]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row(0, 3, "correct", gain=2), row(2, 4, "correct", gain=2)], "overlaps another"),
        ([row(0, None, "correct", gain=1, gain_end=2)], "open end"),
        ([row(0, 3, "correct", gain=1250)], "below 100"),
        ([row(0, 3, "correct", gain="25 Jan")], "Write a number"),
    ],
)
def test_a_correction_that_cannot_be_meant_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        ratified(*rows)


def test_a_misspelt_station_is_a_failure():
    result = airstead.ratify(RAW, pd.DataFrame([row(0, 3, "reject", station="88")]))
    assert "There is no station '88'" in result.failures[0]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_record_reads_back_as_its_values(cli, tmp_path, suffix):
    RAW.to_csv(data := tmp_path / "raw.csv", index=False)
    rows = [row(1, 2, "reject", reason="=cmd"), row(2, 4, "correct", gain=2), row(4, 5, "")]
    pd.DataFrame(rows).to_csv(review := tmp_path / "review.csv", index=False)
    assert cli("ratify", data, "--decisions", review, "-o", review).status == 2
    run = cli("ratify", data, "--decisions", review, "-o", out := tmp_path / f"out.{suffix}")
    assert "8 are valid, 2 corrected and 1 rejected" in run.out
    back = airstead.read(out)
    assert back.channels == [("8", "no"), ("8", "no2")]
    assert_allclose(back.table["8", "no2"], [10, NAN, 20, 20, 10, 10])
    assert sum(back.sources[0].dropped.values()) == 1


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
@pytest.mark.parametrize("offset", ["", "Z"])
def test_the_first_and_last_times_of_a_database_are_open_ends(zone, offset):
    ends = {"from": f"0001-01-01 00:00:00{offset}", "to": f"9999-12-31 23:59:59{offset}"}
    decisions = pd.DataFrame([row(0, 1, "reject") | ends])
    table = airstead.ratify(RAW.assign(time=T.tz_convert(zone)), decisions).to_frame()
    assert table[table.variable == "no2"].flag.tolist() == ["rejected"] * 6
