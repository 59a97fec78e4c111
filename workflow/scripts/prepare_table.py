import datetime
from pathlib import Path
from typing import Literal

from clearwood import stage
from clearwood.errors import InputError


def prepare_table(
    *,
    kind: Literal["baltimore", "croatia", "table"],
    stations: Path,
    path: Path = Path(),
    date: datetime.date = datetime.date(2008, 6, 14),
    response: str = "",
    coords: tuple[str, ...] = ("x", "y"),
    predictors: list[str] | None = None,
    categories: tuple[str, ...] = (),
    coords_as_predictors: bool = True,
    geographic: bool | None = None,
    crs: str | None = None,
    decimal: Literal[".", ","] | None = None,
    units: tuple[str, ...] = (),
    test_share: float = 0.2,
    seed: int = 0,
) -> None:
    """Read a table of stations, check it, and hold out test sites.

    Parameters
    ----------
    stations
        The Parquet file to write.
    date
        The Croatian day. The paper's day also has the paper's test stations.
    predictors
        By default every other column, but for text that names the rows.
    categories
        Predictors whose numbers stand for classes.
    geographic
        Whether the coordinates are longitude and latitude. By default the coordinate system says, or else no.
    crs
        The coordinate system, such as EPSG:28992.
    decimal
        The decimal mark, for a file whose numbers do not show it.
    units
        COLUMN=UNIT, for the figures.
    """
    from clearwood.spatial import datasets

    if kind == "baltimore":
        prepared = datasets.baltimore()
    elif kind == "croatia":
        prepared = datasets.croatia(path, date)
    elif response:
        prepared = datasets.user_table(
            path, response, list(coords), predictors, list(categories), geographic, crs, decimal
        )
    else:
        raise InputError(f"Name the column of {path} to predict, as `response`.")
    prepared.coords_as_predictors = coords_as_predictors
    prepared.units |= {name: unit for name, _, unit in (entry.rpartition("=") for entry in units)}
    if not prepared.test.any():
        prepared.hold_out(test_share, seed)
    prepared.save(stations)


if __name__ == "__main__":
    stage.run(prepare_table)
