"""Turn a table of numbers, text and gaps into one float matrix, the same way at fit and at prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from clearwood.cells import level_name
from clearwood.errors import InputError
from clearwood.limits import MAX_LEVELS

PRIOR_ROWS = 5
LEAST_ROWS = 3


@dataclass
class Columns:
    """Each column's name and, unless it is numeric, its levels. A level is encoded as its position."""

    names: list[str]
    levels: list[list[str] | None]

    @classmethod
    def of(cls, frame: pd.DataFrame, response: np.ndarray | None = None) -> Self:
        """Describe `frame`, with levels in order of their mean `response`, or else of their names.

        In that order a threshold is as good as a search over sets of levels. The means are shrunk, and the
        rarest levels get none, or a column of names would hand the trees the response itself.
        """
        names = [str(name) for name in frame.columns]
        if len(set(names)) < len(names):
            raise InputError(f"Two columns are named {max(names, key=names.count)!r}. Rename one.")
        levels: list[list[str] | None] = []
        for name, (_, column) in zip(names, frame.items(), strict=True):
            if _is_numeric(column):
                levels.append(None)
                continue
            codes, found = _factorise(column)
            if len(found) > MAX_LEVELS:
                raise InputError(
                    f"Column {name!r} has {len(found):,} different texts, and the limit is {MAX_LEVELS:,}. "
                    "Leave it out of the predictors, or group its levels."
                )
            centred = np.zeros(len(frame)) if response is None else response - response.mean()
            totals = np.bincount(codes + 1, centred, len(found) + 1)[1:]
            counts = np.bincount(codes + 1, minlength=len(found) + 1)[1:]
            means = np.where(counts >= LEAST_ROWS, totals / (counts + PRIOR_ROWS), 0)
            levels.append([level for _, level in sorted(zip(means.astype(np.float32), found, strict=True))])
        return cls(names, levels)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Return (rows, columns) floats, in which a missing value or an unseen level is NaN."""
        matrix = np.empty(frame.shape)
        for place, (name, levels, (_, column)) in enumerate(zip(self.names, self.levels, frame.items(), strict=True)):
            if levels is None:
                matrix[:, place] = _numbers(name, column)
            else:
                codes, found = _factorise(column)
                position = {level: code for code, level in enumerate(levels)}
                matrix[:, place] = np.array([*(position.get(level, np.nan) for level in found), np.nan])[codes]
        return matrix


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in ("floating", "integer", "mixed-integer-float", "decimal")
    return pd.api.types.is_numeric_dtype(column) or column.dtype.kind in "mM"


def _factorise(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = pd.factorize(column)
    merged, names = pd.factorize(np.array([level_name(value) for value in values], dtype=object))
    return np.append(merged, -1)[codes], list(names)


def _numbers(name: str, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        origin = pd.Timestamp(0, tz=column.dt.tz) if column.dtype.kind == "M" else pd.Timedelta(0)
        column = (column - origin) / pd.Timedelta(days=1)
    try:
        values = column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column {name!r} held numbers in training but holds text here ({error}).") from error
    if (infinite := np.isinf(values)).any():
        raise InputError(f"Column {name!r} is infinite in row {column.index[infinite][0]}. Correct or empty it.")
    return values
