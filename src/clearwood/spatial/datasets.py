"""The published station tables: Baltimore house sales and Croatian temperatures."""

import datetime
import warnings
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from clearwood.errors import InputError

CROATIA_COLUMNS = ["lon", "lat", "HRdem", "HRdsea", "HRtwi", "ctd", "INSOL", "MODIS.LST", "TEMP"]
PAPER_DAY = datetime.date(2008, 6, 14)
PAPER_TEST_STATIONS = (130, 134, 141, 148, 150, 151, 153, 158, 18, 50, 52, 59, 61, 79, 81, 82)


def baltimore() -> pd.DataFrame:
    """Return Dubin's 211 house sales of 1978: PRICE in thousands of dollars, at X and Y."""
    with files("clearwood").joinpath("data/baltimore.csv").open("rb") as stream:
        return pd.read_csv(stream, index_col="STATION").astype(float)


def croatia(path: Path, day: datetime.date) -> pd.DataFrame:
    """Return the stations with no missing value on one day of `stfdf.rda`, indexed by their ST_ID."""
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):  # R's spatial classes have no Python counterpart.
            stored = rdata.read_rda(path, default_encoding="cp1250")["stfdf"]
        stations = stored.sp.data.reset_index(drop=True)
    except (KeyError, AttributeError, ValueError, NotImplementedError, EOFError) as error:
        raise InputError(f"{path} is not the Croatian stfdf.rda ({error!r}). Leave out `path` to download it.") from error
    stations[["lon", "lat"]] = np.asarray(stored.sp.coords)
    days = list(pd.to_datetime(np.asarray(stored.endTime) - 43_200, unit="s").date)
    if day not in days:
        raise InputError(f"{path} covers {days[0]} to {days[-1]}, not {day}. Change `date`.")
    start = days.index(day) * len(stations)
    table = stations.join(stored.data.iloc[start : start + len(stations)].reset_index(drop=True))
    table = table.set_index(table["ST_ID"].astype(int))[CROATIA_COLUMNS].astype(float).dropna()
    if table.empty:
        raise InputError(f"{path} has no complete station on {day}. Change `date`.")
    return table.rename(columns=str)
