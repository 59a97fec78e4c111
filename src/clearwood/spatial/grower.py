"""Grow forests on one table, and judge them on the rows that their trees did not draw."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from clearwood.parallel import spans, thread_map
from clearwood.spatial.grow import grow_gls
from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.ordinary import grow_ordinary
from clearwood.trees.sampling import resample
from clearwood.trees.skeleton import Limits

EXACT_WORK = 1e7
"""The exact search is used while rows * (rows / node_size) ** 2, which its time follows, is at most this."""


class Fit(NamedTuple):
    """A forest's predictions for the training rows.

    `unseen` is whitened, and averages only the trees that did not draw a row; it is NaN if all did.
    """

    values: np.ndarray
    unseen: np.ndarray


@dataclass(frozen=True)
class Grower:
    """`cuts` codes the columns `predictors` of `matrix`. `whitener` is None for an ordinary forest."""

    matrix: np.ndarray
    predictors: list[int]
    cuts: Cuts
    limits: Limits
    n_jobs: int | None
    whitener: csc_array | None = None

    def on(self, rows: np.ndarray) -> Self:
        return replace(
            self, matrix=self.matrix[rows], cuts=replace(self.cuts, codes=self.cuts.codes.take(rows, axis=1))
        )

    def ordinary(self) -> Self:
        """Return the grower of Breiman's forest, whose leaves are a quarter the size."""
        return replace(self, whitener=None, limits=self.limits._replace(node_size=max(1, self.limits.node_size // 4)))

    def grow(self, y: np.ndarray, seeds: np.ndarray) -> NodeTable:
        n = len(y)
        if self.whitener is None:
            nodes = grow_ordinary(self.cuts, y[None], self.limits, seeds, n, self.n_jobs)
        else:
            exact = n * (n / self.limits.node_size) ** 2 <= EXACT_WORK
            nodes = grow_gls(
                self.cuts, y, self.whitener, lambda seed: resample(seed, n, n), self.limits, seeds, exact, self.n_jobs
            )
        return replace(nodes, feature=np.array([*self.predictors, -1], np.int32)[nodes.feature])

    def judge(self, nodes: NodeTable, seeds: np.ndarray) -> Fit:
        n = len(self.matrix)

        def add_up(trees: slice) -> np.ndarray:
            sums = np.zeros((3, n))
            for part in spans(trees.stop - trees.start, max(1, 200_000 // n)):
                each = nodes.predict_each(self.matrix, nodes.roots[trees][part])
                left_out = np.array([resample(seed, n, n) == 0 for seed in seeds[trees][part]])
                sums += [values.sum(axis=0) for values in (each, left_out, self.whiten(each.T).T * left_out)]
            return sums

        # Eight blocks, whatever the number of threads, so that the sums round the same way.
        total, count, unseen = np.sum(thread_map(add_up, spans(len(seeds), -(-len(seeds) // 8)), self.n_jobs), axis=0)
        return Fit(total / len(seeds), unseen / np.where(count > 0, count, np.nan))

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return values if self.whitener is None else self.whitener @ values
