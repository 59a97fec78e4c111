"""Read points from a table or a GeoPackage, Shapefile or GeoJSON, and respect their coordinate system."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from clearwood.errors import InputError
from clearwood.tables import pick_columns, read_table

VECTOR_SUFFIXES = {".gpkg", ".shp", ".geojson", ".json"}


def geo_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"Geographic files need {name}. Install Clearwood with its `geo` extra.") from error


def is_geographic(crs: str) -> bool:
    return _parse(crs).is_geographic


def check_crs(path: Path, found: str | None, expected: str | None) -> None:
    """Refuse a file whose coordinate system is known to differ from the expected one."""
    if found and expected and not _parse(found).equals(_parse(expected), ignore_axis_order=True):
        raise InputError(
            f"{path} is in {_parse(found).name}, but the stations are in {_parse(expected).name}. Reproject it."
        )


def read_points(
    path: Path,
    coords: Sequence[str],
    *,
    numbers: Sequence[str],
    texts: Sequence[str],
    others: Sequence[str] | None,
    decimal: str | None,
) -> tuple[pd.DataFrame, str | None]:
    """Return the columns as `read_table` does, and the file's coordinate system. A geometry fills `coords`."""
    numbers = [*coords, *numbers]
    if path.suffix.lower() not in VECTOR_SUFFIXES:
        return read_table(path, numbers=numbers, texts=texts, others=others, decimal=decimal), None
    try:
        layer = geo_module("geopandas").read_file(path)
    except RuntimeError as error:
        raise InputError(f"{path} cannot be read as a layer of points ({error}). Export it again.") from error
    layer.index = np.arange(1, len(layer) + 1)
    if not hasattr(layer, "crs") or len(coords) != 2:
        raise InputError(f"{path} needs a geometry, and `coords` two names for its x and y.")
    if (wrong := layer.geom_type != "Point").any():
        raise InputError(f"{path}, feature {wrong.idxmax()}, is not a single point. Convert the layer to points.")
    taken = {name.casefold() for name in [*coords, layer.geometry.name]}
    cells = pd.DataFrame(layer[[name for name in layer if name.casefold() not in taken]])
    cells[list(coords)] = layer.get_coordinates().to_numpy()
    return pick_columns(path, cells, numbers, texts, others, decimal=decimal), layer.crs and layer.crs.to_wkt()


def _parse(crs: str) -> Any:
    pyproj = geo_module("pyproj")
    try:
        return pyproj.CRS(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"{crs!r} is no coordinate system. Write `crs` as a code, such as EPSG:28992.") from error
