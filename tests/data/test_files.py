import csv
import os

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airstead import InputError
from airstead.data.files import as_text_cell, from_text_cell, write_table, written_whole

ZONES = [None, "UTC", "Europe/Madrid", "America/St_Johns", "Asia/Kathmandu"]


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(InputError, match="No space left"), written_whole(path) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_input_is_never_overwritten_even_through_a_link(tmp_path):
    (data := tmp_path / "data.csv").write_text("readings")
    (link := tmp_path / "link.csv").symlink_to(data)
    with pytest.raises(InputError, match="one of the inputs"):
        write_table(pd.DataFrame({"a": [1]}), link, [data])
    assert data.read_text() == "readings"


def test_csv_keeps_text_as_text_and_times_with_their_offset(tmp_path):
    times = pd.date_range("2018-10-28T02:00+02:00", periods=2, freq="h").tz_convert("Europe/Madrid")
    table = pd.DataFrame({"station": ["=1+1", 'a,"b"'], "time": times, "@x": [-1.5, None]})
    write_table(table, tmp_path / "out.csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ["station", "time", "'@x", "timezone"],
        ["'=1+1", "2018-10-28T02:00:00+02:00", "-1.5", "Europe/Madrid"],
        ['a,"b"', "2018-10-28T02:00:00+01:00", "", "Europe/Madrid"],
    ]


@given(st.text("'=+-@a\t", max_size=4))
def test_marking_text_can_be_undone(text):
    cell = as_text_cell(text)
    assert not cell.startswith(tuple("=+-@\t"))
    assert from_text_cell(cell) == text


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.nc"])
def test_a_replaced_file_keeps_its_permissions(name, network, tmp_path):
    (path := tmp_path / name).write_text("earlier")
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    network.between(to="2021-03-03").save(path)
    after = path.stat()
    assert after.st_size > before.st_size
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)


def test_a_draft_reaches_the_disk_before_it_replaces_the_file(tmp_path, monkeypatch):
    (path := tmp_path / "out.csv").write_text("earlier")
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda f: flushed.append((os.read(f, 9), path.read_bytes())))
    with written_whole(path) as temporary:
        temporary.write_text("later")
    assert flushed == [(b"later", b"earlier")]
    assert path.read_text() == "later"


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_write_protected_file_is_not_replaced(tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    path.chmod(0o444)
    with pytest.raises(InputError, match="write-protected"):
        write_table(pd.DataFrame({"a": [1]}), path)
    assert path.read_text() == "earlier"


@given(st.lists(st.integers(0, 2 * 10**9), min_size=1, max_size=5), st.sampled_from(ZONES))
def test_times_are_written_as_python_writes_them(tmp_path_factory, seconds, zone):
    times = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone)
    write_table(pd.DataFrame({"from": times}), path := tmp_path_factory.mktemp("times") / "a.csv")
    assert path.read_text().split()[1:] == [time.isoformat() for time in times.to_pydatetime()]
