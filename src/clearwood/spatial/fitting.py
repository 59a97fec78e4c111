"""Fit the three layers of a spatial model in turn: a trend, a forest on what is left, and kriged residuals."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, eye_array

from clearwood.parallel import spans, thread_map
from clearwood.spatial.grow import grow_gls
from clearwood.spatial.trend import Trend
from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.ordinary import grow_ordinary
from clearwood.trees.sampling import resample
from clearwood.trees.skeleton import Limits

EXACT_WORK = 1e7
"""The exact search is used while rows * (rows / node_size) ** 2, to which its time is proportional, is below this."""
PILOT_ROWS = 60_000
NO_TREND_MARGIN = 0.95


class Grown(NamedTuple):
    """A forest with its predictions for the training rows.

    `unseen` and `unseen_white` average only the trees that did not draw a row, before and after whitening.
    They are NaN for a row that every tree drew.
    """

    nodes: NodeTable
    fitted: np.ndarray
    unseen: np.ndarray
    unseen_white: np.ndarray


@dataclass
class Grower:
    """Grows forests on one table. `whitener` is None for an ordinary forest."""

    matrix: np.ndarray
    predictors: list[int]
    cuts: Cuts
    whitener: csc_array | None
    limits: Limits
    n_jobs: int | None

    def grow(self, y: np.ndarray, seeds: np.ndarray) -> Grown:
        n = len(y)
        if self.whitener is None:
            nodes = grow_ordinary(self.cuts, y[None], self.limits, seeds, n, self.n_jobs)
        else:
            exact = n * (n / self.limits.node_size) ** 2 <= EXACT_WORK
            nodes = grow_gls(self.cuts, y, self.whitener, lambda seed: resample(seed, n, n), self.limits, seeds, exact, self.n_jobs)
        nodes.feature = np.array([*self.predictors, -1], np.int32)[nodes.feature]

        def add_up(trees: slice) -> np.ndarray:
            sums = np.zeros((4, n))
            for part in spans(trees.stop - trees.start, max(1, 200_000 // n)):
                each = nodes.predict_each(self.matrix, nodes.roots[trees][part])
                left_out = np.array([resample(seed, n, n) == 0 for seed in seeds[trees][part]])
                for total, values in zip(sums, (each, left_out, each * left_out, self.whiten(each.T).T * left_out), strict=True):
                    total += values.sum(axis=0)
            return sums

        total, count, unseen, white = sum(thread_map(add_up, spans(len(seeds), -(-len(seeds) // 8)), self.n_jobs), np.zeros((4, n)))
        count[count == 0] = np.nan
        return Grown(nodes, total / len(seeds), unseen / count, white / count)

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return values if self.whitener is None else self.whitener @ values

    def prefers_no_trend(self, y: np.ndarray, trend: Trend, seeds: np.ndarray) -> bool:
        """Compare two small forests on the rows that their trees did not draw."""
        seeds = seeds[: int(np.clip(PILOT_ROWS // len(y), 4, 30))]
        bare, detrended = (
            np.nansum((self.whiten(target) - self.grow(target, seeds).unseen_white) ** 2)
            for target in (y, y - trend.predict(self.matrix))
        )
        return bool(bare < NO_TREND_MARGIN * detrended)

    def temper(self, grown: Grown, y: np.ndarray) -> Grown:
        """Shrink a forest, by half at most, as far as it fails on the rows that its trees did not draw."""
        guess = np.nan_to_num(grown.unseen_white)
        weight = float(np.clip(0.5 + 0.5 * (guess @ self.whiten(y)) / max(guess @ guess, 1e-300), 0.5, 1))
        return Grown(replace(grown.nodes, value=weight * grown.nodes.value), *(weight * values for values in grown[1:]))


def covariance_design(trend: Trend, matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the columns about which to estimate the covariance. Too many would fit the field itself."""
    if len(trend.terms) < len(y) / 4:
        return trend.design(matrix)
    return np.column_stack([np.ones(len(y)), trend.fit(matrix, y, eye_array(len(y)))[0].predict(matrix)])
