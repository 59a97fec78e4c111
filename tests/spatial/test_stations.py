"""Reading stations, folds, and maps of new places."""

import datetime

import numpy as np
import pandas as pd
import pytest
from samples import field

from clearwood.errors import InputError
from clearwood.rules import RuleSetRegressor
from clearwood.spatial import GLSForestRegressor, datasets
from clearwood.spatial.mapping import Mapper
from clearwood.spatial.stations import Stations
from clearwood.spatial.validation import accuracy, assign_folds

geopandas, rasterio = pytest.importorskip("geopandas"), pytest.importorskip("rasterio")


def read(path, response="level", predictors=None, categories=(), geographic=None, crs=None):
    return datasets.user_table(path, response, ["x", "y"], predictors, list(categories), geographic, crs, None)


def mapper(stations):
    forest = GLSForestRegressor(**stations.spatial, n_estimators=30, random_state=0).fit(stations.X, stations.y)
    rules = RuleSetRegressor(n_estimators=200, random_state=0).fit(stations.X, stations.y)
    return Mapper(stations, forest.model_, rules.ruleset_, 0.9, 1)


def write_layer(path, values, west, north, cell, crs="EPSG:28992"):
    grid = {
        "height": values.shape[0],
        "width": values.shape[1],
        "transform": rasterio.Affine(cell, 0, west, 0, -cell, north),
    }
    with rasterio.open(path, "w", driver="GTiff", count=1, dtype="float64", nodata=-9, crs=crs, **grid) as layer:
        layer.write(np.nan_to_num(values, nan=-9), 1)
    return path


@pytest.fixture
def table():
    frame, y = field(0, 60)
    return frame.assign(level=y)


def test_croatia_is_the_papers_table_and_split(shared, reference):
    stations = datasets.croatia(shared / "data/croatia/stfdf.rda", datasets.PAPER_DAY)
    expected = pd.read_csv(reference / "croatia/2008-06-14.csv")
    np.testing.assert_allclose(np.c_[stations.X, stations.y], expected[datasets.CROATIA_COLUMNS], rtol=1e-14)
    assert stations.test.tolist() == (expected["split"] == "test").tolist()
    observed = stations.y[stations.test]
    assert accuracy(observed, observed + 1.357)["var_explained"] == pytest.approx(89.32, abs=0.005)
    with pytest.raises(InputError, match="covers 2008-01-01 to 2008-12-31"):
        datasets.croatia(shared / "data/croatia/stfdf.rda", datetime.date(2009, 1, 1))


def test_the_order_of_the_columns_makes_no_difference(table, tmp_path):
    table.to_csv(tmp_path / "one.csv", index=False)
    table.iloc[:, ::-1].to_csv(tmp_path / "other.csv", index=False)
    pd.testing.assert_frame_equal(read(tmp_path / "one.csv").X, read(tmp_path / "other.csv").X)


def test_names_of_rows_are_no_predictor_and_rows_need_a_response(table, tmp_path, caplog):
    table.assign(station=[f"S{row}" for row in range(60)], level=table["level"].mask(table.index < 3)).to_csv(
        tmp_path / "t.csv", index=False
    )
    read(tmp_path / "t.csv").save(tmp_path / "stations")
    stations = Stations.load(tmp_path / "stations")
    assert (list(stations.X), len(stations.y)) == (["x", "y", "idle", "soil", "wet"], 57)
    assert "3 of 60 rows" in caplog.text and "'station'" in caplog.text


def test_a_bad_coordinate_is_named_by_its_row(table, tmp_path):
    table.assign(y=table["y"].mask(table.index == 7)).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="row 9, column 'y' is empty"):
        read(tmp_path / "t.csv")
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="row 2, column 'x' is out of range"):
        read(tmp_path / "t.csv", geographic=True)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_a_point_layer_brings_its_coordinate_system(table, tmp_path, suffix):
    points = geopandas.points_from_xy(table.pop("x") / 100, table.pop("y") / 100)
    geopandas.GeoDataFrame(table, geometry=points, crs="EPSG:4326").to_file(path := tmp_path / f"t.{suffix}")
    stations = read(path)
    assert stations.geographic
    np.testing.assert_allclose(stations.X[["x", "wet"]], np.c_[points.x, table["wet"]])
    with pytest.raises(InputError, match="is in WGS 84"):
        read(path, crs="EPSG:28992")


def test_rows_at_one_site_stay_together(table):
    stations = Stations.of("test", pd.concat([table] * 3, ignore_index=True), "level", ["x", "y"])
    stations.hold_out(0.2, 0)
    spreads = {}
    for name, side in {
        "test": stations.test,
        **{scheme: assign_folds(stations, scheme, 3, 0) for scheme in ("random", "blocks")},
    }.items():
        assert (side[:60] == side[60:120]).all() and (side[:60] == side[120:]).all()
        apart = np.linalg.norm(table[["x", "y"]].to_numpy()[:, None] - table[["x", "y"]].to_numpy(), axis=2)
        spreads[name] = np.where(side[:60, None] != side[:60], apart, np.inf).min(axis=1).mean()
    assert spreads["blocks"] > 1.3 * spreads["random"]


def test_meuse_maps_alike_as_a_table_and_as_a_raster(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("clearwood.spatial.mapping.CHUNK", 1_000)
    maps = mapper(read(shared / "data/tables/meuse.csv", "zinc", ["dist"], ["soil", "ffreq"], crs="EPSG:28992"))
    grid = pd.read_csv(shared / "data/tables/meuse_grid.csv")
    row, column = (grid["y"].max() - grid["y"]) // 40, (grid["x"] - grid["x"].min()) // 40
    layers = {}
    for name in ("dist", "soil", "ffreq"):
        values = np.full((row.max() + 1, column.max() + 1), np.nan)
        values[row, column] = grid[name]
        layers[name] = write_layer(tmp_path / f"{name}.tif", values, grid["x"].min() - 20, grid["y"].max() + 20, 40)

    maps.map_table(shared / "data/tables/meuse_grid.csv", tmp_path / "places.csv", None)
    maps.map_layers(layers, tmp_path / "places.tif")
    as_table = pd.read_csv(tmp_path / "places.csv")
    assert (as_table[["x", "y"]] == grid[["x", "y"]]).all(axis=None)
    assert as_table["outside"].mean() < 0.02
    with rasterio.open(tmp_path / "places.tif") as raster:
        assert list(raster.descriptions) == list(as_table)[2:]
        np.testing.assert_allclose(raster.read()[:, row, column].T, as_table.iloc[:, 2:], rtol=1e-12)
        assert np.isfinite(raster.read(1)).sum() == len(grid)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"west": 50}, "differ in origin"),
        ({"crs": "EPSG:32633"}, "is in WGS 84 / UTM"),
        ({"values": np.ones((5, 9))}, "differ in size"),
    ],
)
def test_layers_that_do_not_line_up_are_refused(table, tmp_path, change, message):
    maps = mapper(Stations.of("test", table.drop(columns="soil"), "level", ["x", "y"], crs="EPSG:28992"))
    grid = {"values": np.ones((9, 9)), "west": 0, "north": 900, "cell": 100}
    with pytest.raises(InputError, match=message):
        maps.map_layers(
            {"wet": write_layer(tmp_path / "a.tif", **grid), "idle": write_layer(tmp_path / "b.tif", **grid | change)},
            tmp_path / "map.tif",
        )


def test_places_in_another_system_are_refused(table, tmp_path):
    table.to_csv(tmp_path / "degrees.csv", index=False)
    with pytest.raises(InputError, match="different coordinate systems"):
        mapper(Stations.of("test", table.assign(y=table["y"] + 5e6), "level", ["x", "y"])).map_table(
            tmp_path / "degrees.csv", tmp_path / "map.csv", None
        )
