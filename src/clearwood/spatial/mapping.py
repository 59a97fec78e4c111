"""Apply a stored forest and rules to new places: a table of points, or GeoTIFF layers."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clearwood.errors import InputError, suggest
from clearwood.files import atomic, write_csv_blocks
from clearwood.parallel import progress, spans
from clearwood.rules.ruleset import RuleSet
from clearwood.spatial.geofiles import check_crs, geo_module, read_points
from clearwood.spatial.model import Model
from clearwood.spatial.stations import Stations, check_values

CHUNK = 200_000
BANDS = ["prediction", "lower", "upper", "outside", "rules_prediction"]
FAR = 20
"""Places that all lie this many widths of the study area away from it are taken to be in another system."""


@dataclass
class Mapper:
    stations: Stations
    model: Model
    rules: RuleSet
    level: float
    n_jobs: int

    def map_table(self, path: Path, output: Path, decimal: str | None) -> None:
        """Write a row for each place, in the input's order."""
        X, coords = self.stations.X, self.stations.coords
        texts = list(X.select_dtypes(exclude="number"))
        places, crs = read_points(
            path, coords, numbers=list(X.columns.drop([*coords, *texts])), texts=texts, others=(), decimal=decimal
        )
        check_crs(path, crs, self.stations.crs)
        check_values(path, places, coords, self.stations.geographic)
        self._check_near(path, places[coords].to_numpy())
        blocks = (places.iloc[rows] for rows in progress(spans(len(places), CHUNK), "Predicting"))
        write_csv_blocks((pd.concat([block[coords], self._apply(block)], axis=1) for block in blocks), output)

    def map_layers(self, layers: dict[str, Path], output: Path) -> None:
        """Write a GeoTIFF on the layers' grid, with a band per result. A cell that no layer covers stays empty."""
        rasterio, coords = geo_module("rasterio"), self.stations.coords
        self._check_names(layers)
        with ExitStack() as stack:
            opened = {name: stack.enter_context(rasterio.open(path)) for name, path in layers.items()}
            grid = self._common_grid(list(opened.values()))
            names = [*BANDS, *self._rule_names]
            shape = {
                "width": grid.width,
                "height": grid.height,
                "crs": grid.crs,
                "transform": grid.transform,
                "count": len(names),
            }
            options = {
                "driver": "GTiff",
                "dtype": "float64",
                "nodata": np.nan,
                "compress": "deflate",
                "bigtiff": "if_safer",
            }
            result = stack.enter_context(rasterio.open(stack.enter_context(atomic(output)), "w", **shape, **options))
            result.descriptions = names
            for rows in progress(spans(grid.height, max(1, CHUNK // grid.width)), "Predicting"):
                window = rasterio.windows.Window(0, rows.start, grid.width, rows.stop - rows.start)
                cells = pd.DataFrame({name: _read(layer, window) for name, layer in opened.items()})
                covered = cells.notna().any(axis=1).to_numpy()
                row, column = np.divmod(np.arange(len(cells)), grid.width)
                cells[coords[0]], cells[coords[1]] = grid.transform @ (column + 0.5, row + rows.start + 0.5)
                bands = np.full((len(cells), len(names)), np.nan)
                bands[covered] = self._apply(cells[covered])
                result.write(bands.T.reshape(len(names), -1, grid.width), window=window)

    @property
    def _rule_names(self) -> list[str]:
        return [f"rule_{number + 1}" for number in range(len(self.rules.conditions))]

    def _apply(self, places: pd.DataFrame) -> pd.DataFrame:
        X = places[self.stations.X.columns]
        prediction = self.model.predict(X, True, self.n_jobs)
        fired = self.rules.fired(X[self.rules.columns.names])
        outside = self.model.outside(X, self.n_jobs).astype(int)
        values = (
            prediction.value,
            *self.model.interval(prediction, True, self.level),
            outside,
            self.rules.weights.predict(fired)[:, 0],
        )
        return pd.DataFrame(
            dict(zip([*BANDS, *self._rule_names], [*values, *fired.T], strict=True)), index=places.index
        )

    def _check_names(self, layers: dict[str, Path]) -> None:
        needed = list(self.stations.X.columns.drop(self.stations.coords))
        for name in layers.keys() - needed:
            raise InputError(f"`layers` names {name!r}, which is no predictor. {suggest(name, needed)}")
        if lacking := [name for name in needed if name not in layers]:
            raise InputError(f"`layers` has no file for {lacking}. Give one per predictor.")
        for name, levels in zip(self.model.columns.names, self.model.columns.levels, strict=True):
            if levels and not all(level.lstrip("-").isdecimal() for level in levels):
                raise InputError(
                    f"{layers[name]} holds numbers, but the stations' {name!r} holds words. Code both alike."
                )

    def _common_grid(self, layers: list[Any]) -> Any:
        grid = layers[0]
        for layer in layers:
            if layer.count != 1:
                raise InputError(f"{layer.name} has {layer.count} bands. Give one file per predictor.")
            check_crs(layer.name, layer.crs and layer.crs.to_wkt(), self.stations.crs)
            aligned = np.allclose(
                ~grid.transform @ layer.transform, [1, 0, 0, 0, 1, 0, 0, 0, 1], atol=1e-3 / max(grid.shape) + 1e-5
            )
            for differs, what in (
                (layer.crs != grid.crs, "coordinate system"),
                (layer.shape != grid.shape, "size"),
                (not aligned, "origin or cell size"),
            ):
                if differs:
                    raise InputError(f"{layer.name} and {grid.name} differ in {what}. Resample them to one grid.")
        if grid.crs and grid.crs.is_geographic != self.stations.geographic:
            raise InputError(f"Of {grid.name} and the stations, only one is in degrees. Reproject the layers.")
        self._check_near(grid.name, np.reshape(grid.bounds, (2, 2)))
        return grid

    def _check_near(self, path: Path, points: np.ndarray) -> None:
        known = self.stations.X[self.stations.coords].to_numpy()
        gap = np.maximum(points.min(axis=0) - known.max(axis=0), known.min(axis=0) - points.max(axis=0))
        if not self.stations.geographic and gap.max() > FAR * np.ptp(known, axis=0).max():
            raise InputError(
                f"{path} lies around {points.mean(axis=0).round(2)} "
                f"and the stations around {known.mean(axis=0).round(2)}, "
                "so they use different coordinate systems or swap x and y. Convert the places to the stations' system."
            )


def _read(layer: Any, window: Any) -> np.ndarray:
    values = layer.read(1, window=window, masked=True).astype(float).filled(np.nan).ravel()
    return values * layer.scales[0] + layer.offsets[0]
