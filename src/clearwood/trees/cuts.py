"""Replace each column by integer codes, so that growing a tree compares and sorts only small integers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass
class Cuts:
    """A value's code is the number of its column's points that lie strictly below it.

    Attributes
    ----------
    points
        Per column: its quantile points, or else all its distinct values.
    halfway
        Per column: whether thresholds lie halfway between two points, and not on one.
    codes
        (columns, rows). A missing value has the code `missing[column]`, above all others.
    """

    points: list[np.ndarray]
    halfway: np.ndarray
    codes: np.ndarray
    missing: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, n_quantiles: int | None, levels: Sequence[object]) -> Self:
        """Code an encoded table. Columns with `levels` keep every value, whatever `n_quantiles` is."""
        codes = np.empty(matrix.shape[::-1], np.int32)
        points = []
        for place, column in enumerate(matrix.T):
            present = ~np.isnan(column)
            values = column[present]
            if n_quantiles and levels[place] is None and len(values):
                found = _quantile_points(values, n_quantiles)
                ranks = np.searchsorted(found, values)
            else:
                found, ranks = np.unique(values, return_inverse=True)
            codes[place] = len(found) + 1
            codes[place, present] = ranks
            points.append(found)
        halfway = np.array([not n_quantiles and named is None for named in levels])
        return cls(points, halfway, codes, np.array([len(found) + 1 for found in points], np.int32))

    def thresholds(self, feature: np.ndarray, below: np.ndarray, above: np.ndarray) -> np.ndarray:
        """Return the thresholds that part the codes `below` from the next ones present, `above`."""
        table = np.concatenate([np.append(found, [np.inf, np.inf]) for found in self.points])
        start = np.append(0, np.cumsum(self.missing + 1))[feature]
        low, high = table[start + below], table[start + above]
        middle = low / 2 + high / 2
        threshold = np.where(
            self.halfway[feature], np.where(middle < high, middle, low), table[start + (below + above) // 2]
        )
        return np.where(above == self.missing[feature], np.inf, threshold)


def _quantile_points(values: np.ndarray, n_quantiles: int) -> np.ndarray:
    """Return the distinct quantiles. One that is the largest value parts no rows, so the value below it is added."""
    found = np.unique(np.quantile(values, np.arange(1, n_quantiles) / n_quantiles))
    if values.min() < found[-1] == values.max():
        return np.union1d(found, values[values < found[-1]].max())
    return found
