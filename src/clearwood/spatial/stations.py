"""A prepared table of stations: predictors, response, coordinates and the test rows."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood.errors import InputError
from clearwood.files import write_parquet
from clearwood.limits import MAX_LEVELS
from clearwood.store import FORMAT_VERSION, check_header

logger = logging.getLogger(__name__)

LEAST_ROWS = 20


@dataclass
class Stations:
    """`X` has the coordinates first. `crs` is their coordinate system, if known; `units` are by column name."""

    X: pd.DataFrame
    y: pd.Series
    test: np.ndarray
    coords: list[str]
    geographic: bool = False
    coords_as_predictors: bool = True
    crs: str | None = None
    units: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: object, table: pd.DataFrame, response: str, coords: list[str], **description: Any) -> Self:
        """Check a table read from `source`, and drop its rows without a response. No row is a test row yet."""
        if response in coords or len(set(coords)) < len(coords):
            raise InputError(f"The response and coords of {source} must be different columns.")
        if gaps := table[response].isna().sum():
            logger.warning("%d of %d rows of %s have no %s and are left out", gaps, len(table), source, response)
        table = table.dropna(subset=response)
        if len(table) < LEAST_ROWS:
            raise InputError(f"{source} has {len(table)} rows with a {response!r}, and the study needs {LEAST_ROWS}.")
        check_values(source, table, coords, description.get("geographic", False))
        X = table[[*coords, *table.columns.drop([*coords, response])]]
        return cls(X, table[response], np.zeros(len(X), bool), coords, **description)

    @property
    def spatial(self) -> dict[str, Any]:
        """The arguments of GLSForestRegressor that the data decide."""
        return {"coords": self.coords, "geographic": self.geographic, "coords_as_predictors": self.coords_as_predictors}

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.X if self.coords_as_predictors or name not in self.coords]

    def label(self, name: str) -> str:
        """Return a column's name with its unit."""
        unit = self.units.get(name, "°" if self.geographic and name in self.coords else "")
        return f"{name} ({unit})" if unit else name

    def hold_out(self, share: float, seed: int) -> None:
        """Make a share of the sites test sites, each with all its rows."""
        site = np.unique(self.X[self.coords].to_numpy(), axis=0, return_inverse=True)[1]
        if (count := site.max() + 1) < LEAST_ROWS // 2:
            raise InputError(f"{self.coords} hold only {count} different sites. Check that these are the coordinates.")
        self.test = np.isin(site, np.random.default_rng(seed).permutation(count)[: max(2, round(share * count))])

    def save(self, path: Path) -> None:
        table = pd.concat([self.X, self.y], axis=1)
        names = "coords", "geographic", "coords_as_predictors", "crs", "units"
        table.attrs = {"kind": "stations", "version": FORMAT_VERSION, "test": np.flatnonzero(self.test).tolist()}
        table.attrs["description"] = {name: getattr(self, name) for name in names}
        write_parquet(table, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        table = pd.read_parquet(path)
        header, table.attrs = table.attrs, {}
        check_header(path, header, "stations")
        return cls(
            table.iloc[:, :-1],
            table.iloc[:, -1],
            np.isin(np.arange(len(table)), header["test"]),
            **header["description"],
        )


def check_values(source: object, table: pd.DataFrame, coords: list[str], geographic: bool) -> None:
    """Name the first cell that no model can take."""
    faults = [
        (table[coords].isna(), "is empty, but a coordinate is needed"),
        (np.isinf(table.select_dtypes("number")), "is infinite"),
    ]
    if geographic:
        faults.append(
            (table[coords].abs() > [360, 90], "is out of range for degrees, given as longitude then latitude")
        )
    for marks, fault in faults:
        if marks.any(axis=None):
            row, column = np.argwhere(marks.to_numpy())[0]
            raise InputError(
                f"{source}, row {table.index[row]}, column {marks.columns[column]!r} {fault}. "
                "Correct or delete the row."
            )


def drop_identifiers(source: object, table: pd.DataFrame, chosen: bool) -> pd.DataFrame:
    """Leave out text columns that name rows, not classes. If the user chose the columns, only the limit applies."""
    for name, column in table.select_dtypes(exclude="number").items():
        if (levels := column.nunique()) > len(table) / 2 and not chosen:
            logger.warning("Column %r of %s looks like names of rows, and is no predictor", name, source)
            table = table.drop(columns=name)
        elif levels > MAX_LEVELS:
            raise InputError(
                f"Column {name!r} of {source} has {levels:,} different texts, and the limit is {MAX_LEVELS:,}. "
                "Leave it out of `predictors`, or group its levels."
            )
    return table
