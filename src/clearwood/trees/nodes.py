"""A forest as one table of nodes: the form in which forests are stored, applied and read for rules."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from clearwood.jit import kernel
from clearwood.parallel import spans, thread_map

ARRAYS = ("roots", "left", "right", "feature", "threshold", "missing_left", "value")


@dataclass
class NodeTable:
    """Nodes of all trees, numbered through. A row goes left if its value is at most the threshold.

    Attributes
    ----------
    left, right
        The children, or -1 at a leaf.
    left_levels
        For splits on an arbitrary set of levels, the codes that go left. Only rule extraction reads it.
    """

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray
    left_levels: dict[int, frozenset[int]] = field(default_factory=dict)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        return cls(*(arrays[name] for name in ARRAYS))  # type: ignore[arg-type]

    def blend(self, other: Self, share: float) -> Self:
        """Return one forest that predicts `1 - share` of this one plus `share` of the other."""
        trees, shift = len(self.roots) + len(other.roots), len(self.left)
        own, added = self.arrays(), other.arrays()
        own["value"] = self.value * ((1 - share) * trees / len(self.roots))
        added["value"] = other.value * (share * trees / len(other.roots))
        for name in ("roots", "left", "right"):
            added[name] = np.where(added[name] < 0, -1, added[name] + shift)
        return self.from_arrays({name: np.append(own[name], added[name]) for name in ARRAYS})

    def predict(self, matrix: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """Return the mean of the trees' leaf values for each row of an encoded table."""
        matrix = np.ascontiguousarray(matrix)
        total = np.zeros((1, len(matrix)))
        size = int(np.clip(len(matrix) // 16, 1_024, 32_768))
        nodes = tuple(self.arrays().values())
        thread_map(lambda rows: _add_leaves(matrix[rows], total, rows.start, *nodes), spans(len(matrix), size), n_jobs)
        return total[0] / len(self.roots)

    def predict_each(self, matrix: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """Return the leaf values of the trees at `roots`: (trees, rows)."""
        each = np.zeros((len(roots), len(matrix)))
        _add_leaves(np.ascontiguousarray(matrix), each, 0, roots, *list(self.arrays().values())[1:])
        return each


@kernel
def _add_leaves(
    matrix: np.ndarray,
    totals: np.ndarray,
    offset: int,
    roots: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    value: np.ndarray,
) -> None:
    """Add to one row of `totals` per tree, or to its only row. Eight rows descend at once, to overlap their waits."""
    at = np.empty(8, np.uint32)
    for tree, root in enumerate(roots):
        total = totals[tree % len(totals), offset:]
        for first in range(0, len(matrix), 8):
            rows = matrix[first : first + 8]
            at[:] = root
            moving = True
            while moving:
                moving = False
                for row in range(len(rows)):
                    node = at[row]
                    inner = left[node] >= 0
                    x = rows[row, np.uint32(max(feature[node], 0))]
                    goes_left = (x <= threshold[node]) | (np.isnan(x) & missing_left[node])
                    at[row] = node + inner * (right[node] + goes_left * (left[node] - right[node]) - node)
                    moving |= inner
            for row in range(len(rows)):
                total[first + row] += value[at[row]]
