"""Cross-validate a fit cheaply, to size its intervals and to weigh it against an ordinary forest.

Out-of-bag errors would be too small: an undrawn row still shapes a GLS tree, as its neighbours' neighbour.
Each fold refits only a few trees, in two halves whose disagreement shows what a full forest would gain.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from clearwood.parallel import thread_map
from clearwood.spatial.field import Field, Kriging
from clearwood.spatial.fitting import NO_TREND, Layers
from clearwood.spatial.grower import Grower
from clearwood.trees.trend import Trend

FOLDS = 5
ENOUGH_ERRORS = 2_000
USUAL_SHARE, SHARE_DEVIATION, MOST_SHARE = 0.25, 0.15, 0.5
"""The prior for an ordinary forest's share of the prediction, and its limit."""


class Refit(NamedTuple):
    """One fold. The halves' `residuals` cover all rows, and an `ordinary` forest's errors the `held` ones."""

    kept: np.ndarray
    held: np.ndarray
    residuals: np.ndarray
    ordinary: np.ndarray


def refit(layers: Layers, grower: Grower, field: Field, y: np.ndarray, trends: list[Trend], auto: bool) -> list[Refit]:
    """Fit the trend and a few trees without each fold in turn, until enough rows have been held out."""
    n, half = len(y), _half(len(layers.nodes.roots))
    fold = np.random.default_rng(0).permutation(n) % FOLDS
    unfitted = next((trend for trend in trends if trend.kind == layers.trend.kind), None)

    def without(number: int) -> Refit:
        kept, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)[:: 1 + n // 50_000]
        whitener = field.on(kept).whitener(layers.covariance)
        trend = unfitted.fit(grower.matrix[kept], y[kept], whitener)[0] if unfitted else NO_TREND
        left = y - trend.predict(grower.matrix)
        small = replace(grower.on(kept), whitener=whitener if layers.covariance else None)
        seeds = 2 * half * number + np.arange(2 * half)
        residuals = left[:, None] - layers.weight * _halves(small, left[kept], seeds, grower.matrix)
        if not auto:
            return Refit(kept, held, residuals, residuals[held])
        return Refit(
            kept, held, residuals, y[held, None] - _halves(small.ordinary(), y[kept], seeds, grower.matrix[held])
        )

    return thread_map(without, range(min(FOLDS, -(-ENOUGH_ERRORS * FOLDS // n))), grower.n_jobs)


class Holdout(NamedTuple):
    """Signed errors, (rows, 2 halves): of the `mean` alone, with `kriged` residuals, and of an `ordinary` forest.

    `spread` is each row's kriging deviation, and `trees` the size of the forest that the halves stand for.
    """

    mean: np.ndarray
    kriged: np.ndarray
    ordinary: np.ndarray
    spread: np.ndarray
    trees: int

    @classmethod
    def of(cls, refits: list[Refit], kriging: Kriging | None, trees: int, n_jobs: int | None) -> Self:
        def errors(fold: Refit) -> tuple[np.ndarray, ...]:
            mean = fold.residuals[fold.held]
            if not kriging:
                return mean, mean, fold.ordinary, np.ones(len(mean))
            known = replace(kriging, sites=kriging.sites[fold.kept], residuals=fold.residuals[fold.kept] - kriging.mean)
            kriged, spread = known.predict(kriging.sites[fold.held], n_jobs)
            return mean, mean - kriged, fold.ordinary, spread

        mean, kriged, ordinary, spread = map(np.concatenate, zip(*thread_map(errors, refits, n_jobs), strict=True))
        return cls(mean, kriged, ordinary, spread, trees)

    def ordinary_share(self) -> float:
        """Return the share of least error, drawn toward the usual one as far as the rows leave doubt.

        Products across the two halves leave out the noise of having few trees.
        """
        step = self.kriged - self.ordinary
        sizes, fits = step.prod(axis=1), (step[:, ::-1] * self.kriged).mean(axis=1)
        size = max(sizes.sum(), 0)
        doubt = len(fits) * np.var(fits - USUAL_SHARE * sizes) / SHARE_DEVIATION**2 + 1e-300
        share = (size * fits.sum() + doubt * USUAL_SHARE) / (size**2 + doubt)
        return float(np.clip(share, 0, MOST_SHARE))

    def sizes(self, share: float) -> np.ndarray:
        """Return the sorted sizes of a blend's errors: of its mean alone, and with kriging per unit of spread."""
        pairs = (1 - share) * np.array([self.mean, self.kriged]) + share * self.ordinary
        pairs[1] /= self.spread[:, None]
        errors = pairs.mean(axis=2)
        noise = (np.diff(pairs)[..., 0] ** 2).mean(axis=1) / 4 * (1 - 2 * _half(self.trees) / self.trees)
        kept = np.maximum(1 - noise / ((errors**2).mean(axis=1) + 1e-300), 0.25)
        return np.sort(np.abs(errors), axis=1) * np.sqrt(kept)[:, None]


def _half(trees: int) -> int:
    return int(np.clip(trees // 40, 1, 6))


def _halves(grower: Grower, y: np.ndarray, seeds: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    nodes = grower.grow(y, seeds)
    halves = [replace(nodes, roots=roots) for roots in np.split(nodes.roots, 2)]
    return np.column_stack([half.predict(matrix, grower.n_jobs) for half in halves])
