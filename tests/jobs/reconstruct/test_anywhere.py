"""Estimates at bare coordinates and on a grid, against a field that is known everywhere."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import airstead
from airstead import InputError
from airstead.data.clock import DAY
from airstead.data.observations import Channel, Observations, Site
from airstead.numerics.kriging import kilometres, krige, power_variogram, weights_of_present

TIMES = pd.date_range("2021-01-01", periods=300, freq="h", tz="UTC")
CYCLE = 1 + 0.4 * np.sin(np.arange(len(TIMES)) * 2 * np.pi / 24)
PLACES = np.random.default_rng(0).uniform((40, -3), (40.2, -2.8), (14, 2))
SCHOOLS = pd.DataFrame(
    {"name": ["west", "east", "village"], "latitude": 40.1, "longitude": [-2.96, -2.84, -2.45]}
)


def level(longitude):
    """The true mean rises from 20 in the west to 60 in the east."""
    return 20 + 200 * (longitude + 3)


def network(places=PLACES, traffic=0.0, times=TIMES, **options):
    """With `traffic`, every second station reads that much more, and the station list says so."""
    random, series, sites = np.random.default_rng(1), {}, {}
    for n, (north, east) in enumerate(places):
        mean = level(east) + traffic * (n % 2) + random.normal(0, 1)
        readings = mean * np.resize(CYCLE, len(times)) + random.normal(0, 2, len(times))
        series[Channel(f"s{n}", "no2")] = readings
        kind = ("Background", "Traffic")[n % 2] if traffic else None
        sites[f"s{n}"] = Site(None, north, east, kind)
    return replace(
        Observations.from_series(times, series, {"no2": "ug/m3"}, **options), sites=sites
    )


@pytest.fixture(scope="module")
def schools():
    return airstead.reconstruct(network(), "no2", at=SCHOOLS)


@pytest.fixture(scope="module")
def grid():
    return airstead.reconstruct(network(), "no2", grid=1, threshold=40, quantiles=0.5)


def test_kriging_with_gaps_equals_kriging_of_those_present():
    modelled = power_variogram(kilometres(PLACES, PLACES)) * (1 - np.eye(len(PLACES)))
    present = np.random.default_rng(0).random((13, 400)) < 0.7
    present[:, 5] = False
    weights = weights_of_present(modelled, present)
    assert not weights[~present].any()
    for time in 0, 6, 399:
        known = np.flatnonzero(present[:, time])
        expected = krige(modelled, known, np.array([13])).weights[:, 0]
        np.testing.assert_allclose(weights[known, time], expected, atol=1e-6)


def test_sites_follow_the_field_and_beat_inverse_distance_weighting(schools):
    means = schools.overview().set_index("station")["mean"]
    assert means[["west", "east"]].tolist() == pytest.approx([28, 52], abs=3)
    assert schools.validation.rmse < schools.left_out.baselines["inverse-distance weighting"].rmse
    assert "cannot show a street" in schools.answer()


def test_far_from_any_station_the_interval_widens_and_the_rows_are_marked(schools):
    table = schools.overview().set_index("station")
    assert table.width["village"] > 2 * table.width["east"]
    assert table.extrapolated.tolist() == [0, 0, len(TIMES)]


def test_a_station_with_only_coordinates_is_estimated_by_default_and_by_name(schools):
    data = network()
    data = replace(data, sites={**data.sites, "west": Site(None, 40.1, -2.96)})
    expected = schools.to_frame().query("station == 'west'").value
    for station in None, "west":
        table = airstead.reconstruct(data, "no2", station=station).to_frame()
        np.testing.assert_array_equal(table.value, expected)


def test_the_type_of_a_site_is_used_where_it_has_one():
    sites = SCHOOLS.assign(longitude=-2.9, type=["traffic", "background", "school"])
    result = airstead.reconstruct(network(traffic=30), "no2", at=sites)
    traffic, background, unknown = result.overview()["mean"]
    assert (traffic, background) == pytest.approx((70, 40), abs=4)
    assert background < unknown < traffic
    assert [group.basis for group in result.groups] == ["coordinates and type", "coordinates"]
    assert "The type of village was not used" in " ".join(result.notes)


def test_the_altitude_of_a_site_is_used_where_it_has_one():
    data = network(traffic=30)
    heights = {"Traffic": 100, "Background": 900}
    listed = {s: replace(at, type=None, altitude=heights[at.type]) for s, at in data.sites.items()}
    sites = SCHOOLS[:2].assign(longitude=-2.9, altitude=[100, 900])
    result = airstead.reconstruct(replace(data, sites=listed), "no2", at=sites)
    assert result.overview()["mean"].tolist() == pytest.approx([70, 40], abs=4)


def test_a_site_out_of_reach_gets_no_estimate():
    swapped = SCHOOLS.rename(columns={"latitude": "longitude", "longitude": "latitude"})
    with pytest.raises(InputError, match="not swapped"):
        airstead.reconstruct(network(), "no2", at=swapped)


def test_the_map_follows_the_field_and_its_interval_holds(grid):
    cells = grid.to_frame().query("not extrapolated")
    truth = level(cells.longitude) * CYCLE.mean()
    assert np.sqrt(((cells.value - truth) ** 2).mean()) < 0.4 * truth.std()
    assert truth.between(cells.lower, cells.upper).mean() > 0.8
    assert cells.probability[truth < 28].max() < 0.1 < 0.9 < cells.probability[truth > 52].min()
    assert (cells.upper - cells.lower).corr(cells.distance) > 0.9


def test_the_maps_check_is_what_a_map_without_that_station_gives(grid):
    km = kilometres(PLACES, PLACES)
    modelled = power_variogram(km, 1) * (1 - np.eye(len(km)))
    table = grid.left_out.set_index("station").loc[[f"s{n}" for n in range(14)]]
    weights = krige(modelled, np.arange(1, 14), np.array([0])).weights[:, 0]
    assert grid.method == "kriging with a linear variogram"
    assert table.value["s0"] == pytest.approx(weights @ table.measured[1:])


def test_a_stations_gap_does_not_bias_its_mean(grid):
    data = network()
    table = data.table.copy()
    table.loc[CYCLE > 1.2, [("s0", "no2")]] = np.nan
    gapped = airstead.reconstruct(data.with_table(table), "no2", grid=5)
    assert gapped.left_out.measured[0] == pytest.approx(grid.left_out.measured[0], rel=0.02)


def test_a_map_names_the_stations_that_exceed_where_no_cell_does():
    data = network()
    table = data.table * 0 + 20 + CYCLE[:, None]
    table["s3", "no2"] += 25
    answer = airstead.reconstruct(data.with_table(table), "no2", grid=5, threshold=40).answer()
    assert "No cell is more likely than not to exceed 40.0" in answer
    assert "The measured mean exceeds it at station s3." in answer


def test_the_annual_limit_is_the_threshold_only_for_a_year():
    days = pd.date_range("2021-01-01", periods=365, tz="UTC")
    assert airstead.reconstruct(network(times=days, step=DAY), "no2", grid=5).threshold == 40
    assert "probability" not in airstead.reconstruct(network(), "no2", grid=5).to_frame()


def test_netcdf_holds_each_cell_at_its_place(grid, tmp_path):
    xarray = pytest.importorskip("xarray")
    grid.save(tmp_path / "map.nc")
    cell, dataset = grid.to_frame().iloc[77], xarray.load_dataset(tmp_path / "map.nc")
    stored = dataset.sel(latitude=cell.latitude, longitude=cell.longitude)
    assert (stored.value, stored.q0_5) == (cell.value, cell["q0.5"])
    assert dataset.value.units == "ug m-3"


def test_the_command_writes_square_cells_and_a_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network().save("data.csv")
    words = "reconstruct data.csv --target no2 --grid 2 --threshold 40 -o map.geojson --json"
    printed = json.loads(cli(*words.split(), "--report", "map.html").out)
    cells = json.loads((tmp_path / "map.geojson").read_text())["features"]
    corners = np.array(cells[0]["geometry"]["coordinates"][0])[:, ::-1]
    assert kilometres(corners[:-1], corners[1:]).diagonal() == pytest.approx(2, rel=0.01)
    assert len(cells) == printed["cells"] and cells[0]["properties"]["source"] == "reconstructed"
    assert (tmp_path / "map.html").read_text(encoding="utf-8").count("<figure>") == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": 0}, "no size of a cell"),
        ({"grid": 0.001}, "km or more"),
        ({"grid": 1, "at": SCHOOLS}, "cannot be used together"),
        ({"at": SCHOOLS, "method": "paper"}, "cannot be used together"),
        ({"threshold": 40}, "applies to a map"),
        ({"grid": 1, "threshold": float("nan")}, "no concentration"),
        ({"at": SCHOOLS.assign(name=["s1", "a", "b"])}, "same codes"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        airstead.reconstruct(network(), "no2", **options)


def test_a_map_needs_four_stations_with_coordinates():
    with pytest.raises(InputError, match="needs 4 stations"):
        airstead.reconstruct(network(PLACES[:3]), "no2", grid=1)
    with pytest.raises(InputError, match="Add the station list"):
        airstead.reconstruct(replace(network(), sites={}), "no2", grid=1)


@pytest.mark.slow
def test_a_scheduler_gives_the_same_estimates(schools, grid):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        sites = airstead.reconstruct(network(), "no2", at=SCHOOLS, scheduler=client)
        cells = airstead.reconstruct(network(), "no2", grid=1, scheduler=client)
    pd.testing.assert_frame_equal(sites.to_frame(), schools.to_frame())
    np.testing.assert_array_equal(cells.cells.value, grid.cells.value)
