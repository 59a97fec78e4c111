"""The station tables: Baltimore house sales, Croatian temperatures, or a user's own."""

import datetime
import warnings
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from clearwood.errors import InputError
from clearwood.spatial.geofiles import check_crs, is_geographic, read_points
from clearwood.spatial.stations import LEAST_ROWS, Stations, drop_identifiers

CROATIA_COLUMNS = ["lon", "lat", "HRdem", "HRdsea", "HRtwi", "ctd", "INSOL", "MODIS.LST", "TEMP"]
CROATIA_UNITS = {"lon": "m", "lat": "m", "HRdem": "m", "HRdsea": "km", "INSOL": "J", "MODIS.LST": "°C", "TEMP": "°C"}
BALTIMORE_UNITS = {
    "PRICE": "thousand USD",
    "X": "grid units",
    "Y": "grid units",
    "AGE": "years",
    "LOTSZ": "100 sq ft",
    "SQFT": "100 sq ft",
}
PAPER_DAY = datetime.date(2008, 6, 14)
PAPER_TEST_STATIONS = (130, 134, 141, 148, 150, 151, 153, 158, 18, 50, 52, 59, 61, 79, 81, 82)


def baltimore() -> Stations:
    """Return Dubin's 211 house sales of 1978."""
    with files("clearwood").joinpath("data/baltimore.csv").open("rb") as stream:
        table = pd.read_csv(stream, index_col="STATION").astype(float)
    return Stations.of("Baltimore", table, "PRICE", ["X", "Y"], units=dict(BALTIMORE_UNITS))


def croatia(path: Path, day: datetime.date) -> Stations:
    """Return the stations with no missing value on one day of `stfdf.rda`."""
    import rdata

    path = path / "stfdf.rda" if path.is_dir() else path
    try:
        with warnings.catch_warnings(action="ignore"):  # R's spatial classes have no Python counterpart.
            stored = rdata.read_rda(path, default_encoding="cp1250")["stfdf"]
        stations = stored.sp.data.reset_index(drop=True)
    except (KeyError, AttributeError, ValueError, NotImplementedError, EOFError) as error:
        raise InputError(
            f"{path} is not the Croatian stfdf.rda ({error!r}). Leave out `path` to download it."
        ) from error
    stations[["lon", "lat"]] = np.asarray(stored.sp.coords)
    days = list(pd.to_datetime(np.asarray(stored.endTime) - 43_200, unit="s").date)
    if day not in days:
        raise InputError(f"{path} covers {days[0]} to {days[-1]}, not {day}. Change `date`.")
    start = days.index(day) * len(stations)
    table = stations.join(stored.data.iloc[start : start + len(stations)].reset_index(drop=True))
    table = table.set_index(table["ST_ID"].astype(int))[CROATIA_COLUMNS].astype(float).dropna()
    if len(table) < LEAST_ROWS:
        raise InputError(f"{path} has only {len(table)} complete stations on {day}. Change `date`.")
    prepared = Stations.of(
        path, table.rename(columns=str), "TEMP", ["lon", "lat"], crs="EPSG:32633", units=dict(CROATIA_UNITS)
    )
    if day == PAPER_DAY:
        prepared.test = table.index.isin(PAPER_TEST_STATIONS)
    return prepared


def user_table(
    path: Path,
    response: str,
    coords: list[str],
    predictors: list[str] | None,
    categories: list[str],
    geographic: bool | None,
    crs: str | None,
    decimal: str | None,
) -> Stations:
    """Read a user's stations. Without `predictors`, every other column is one."""
    if response in (*(predictors or ()), *categories):
        raise InputError(f"{response!r} is the response of {path}, so it cannot be a predictor. Take it off that list.")
    table, own_crs = read_points(path, coords, numbers=[response], texts=categories, others=predictors, decimal=decimal)
    check_crs(path, own_crs, crs)
    if crs := own_crs or crs:
        if geographic not in (None, is_geographic(crs)):
            raise InputError(f"`geographic` contradicts the coordinate system of {path}. Leave it out.")
        geographic = is_geographic(crs)
    if predictors is None:  # Trees draw columns by position, so the file's order would act as another seed.
        table = table[[*coords, *sorted(table.columns.drop(coords), key=str.casefold)]]
    table = drop_identifiers(path, table, chosen=predictors is not None)
    return Stations.of(path, table, response, coords, geographic=bool(geographic), crs=crs)
