"""Where a table's coordinates are, and how they become sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clearwood.errors import InputError, suggest
from clearwood.spatial.neighbours import embed
from clearwood.spatial.series import find_clock
from clearwood.trees.columns import Columns


@dataclass
class Places:
    """The coordinate columns of an encoded table.

    Attributes
    ----------
    seam
        For degrees, the longitude at which the circle is cut: the middle of the widest gap in the data.
    east
        The greatest longitude as written. Unwrapping moves the far side of the date line above it.
    origin, step
        For an autoregression, the first time and the time step.
    """

    columns: list[int]
    names: list[str]
    seam: float | None = None
    east: float = 0.0
    origin: float = 0.0
    step: float = 1.0

    @classmethod
    def of(
        cls, coords: Sequence[str | int], columns: Columns, matrix: np.ndarray, geographic: bool, series: bool
    ) -> Self:
        found = [_locate(name, columns) for name in coords]
        places = cls(found, [columns.names[column] for column in found])
        if len(set(found)) < len(found):
            raise InputError(f"coords names a column twice: {list(coords)}.")
        embed(matrix[:, found], places.names, geographic)
        if geographic:
            longitudes = np.sort(matrix[:, found[0]] % 360)
            gaps = np.diff(longitudes, append=longitudes[0] + 360)
            middle, highest = longitudes[gaps.argmax()] + gaps.max() / 2, matrix[:, found[0]].max()
            places.seam, places.east = float(highest - (highest - middle) % 360), float(highest)
        if series:
            if len(found) != 1:
                raise InputError('With covariance="ar", coords must name one column: the time.')
            places.origin, places.step = find_clock(matrix[:, found[0]], places.names[0])
        return places

    def unwrap(self, matrix: np.ndarray) -> np.ndarray:
        """Return the sites of `matrix`, and make its longitudes run on across the date line, in place."""
        sites = embed(matrix[:, self.columns], self.names, self.seam is not None)
        if self.seam is not None:
            matrix[:, self.columns[0]] -= 360 * ((matrix[:, self.columns[0]] - self.seam) // 360)
        return (sites - self.origin) / self.step


def _locate(name: str | int, columns: Columns) -> int:
    if isinstance(name, str) and name not in columns.names:
        raise InputError(f"coords names {name!r}, which is not a column of X. {suggest(name, columns.names)}")
    place = columns.names.index(name) if isinstance(name, str) else int(name)
    if not 0 <= place < len(columns.names):
        raise InputError(f"coords names column {place}, but X has {len(columns.names)} feature(s).")
    if columns.levels[place] is not None:
        raise InputError(f"Coordinate {columns.names[place]!r} holds text or categories. It must be numbers.")
    return place
