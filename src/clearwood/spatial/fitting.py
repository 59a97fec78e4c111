"""Fit the three layers of a spatial model in turn: a trend, a forest on what is left, and kriged residuals."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array

from clearwood.parallel import thread_map
from clearwood.spatial.covariance import Covariance
from clearwood.spatial.field import Field, Kriging
from clearwood.spatial.grower import Grower
from clearwood.spatial.trend import Trend
from clearwood.trees.nodes import NodeTable

NO_TREND = Trend(None, [])
NO_TREND_MARGIN = 0.95
PILOT_ROWS = 40_000
FOLDS = 5
ENOUGH_ERRORS = 2_000


class Layers(NamedTuple):
    """`covariance` is the one under which the trees grew; their values already hold `weight`."""

    trend: Trend
    covariance: Covariance | None
    nodes: NodeTable
    weight: float
    kriging: Kriging | None


def fit_layers(
    grower: Grower, field: Field, y: np.ndarray, trends: list[Trend], auto: bool, seeds: np.ndarray
) -> Layers:
    """Fit with the best of `trends`. With `auto`, the data may also refuse the trend and shrink the forest."""
    matrix, trend = grower.matrix, NO_TREND
    if trends or not isinstance(field.model, str):
        covariance = _covariance_about([*trends, trend][0], field, matrix, y)
    else:
        # The covariance is that of the errors, so what the predictors explain must come out of y first.
        covariance = field.estimate(np.nan_to_num(_pilot_errors(grower, y)), np.ones(len(y)))
    whitener = field.whitener(covariance)
    grower = replace(grower, whitener=whitener if covariance else None)
    if trends:
        trend = min((unfitted.fit(matrix, y, whitener) for unfitted in trends), key=lambda fit: fit[1])[0]
    if auto:
        bare, detrended = (np.nansum(_pilot_errors(grower, left) ** 2) for left in (y, y - trend.predict(matrix)))
        trend = NO_TREND if bare < NO_TREND_MARGIN * detrended else trend

    left = y - trend.predict(matrix)
    nodes, weight = grower.grow(left, seeds), 1.0
    if auto:
        # Shrink the forest, by half at most, as far as it fails on the rows that its trees did not draw.
        fitted, guess = np.nan_to_num(grower.judge(nodes, seeds))
        weight = float(np.clip(0.5 + 0.5 * (guess @ grower.whiten(left)) / max(guess @ guess, 1e-300), 0.5, 1))
    residuals = left - weight * (fitted if auto else nodes.predict(matrix, grower.n_jobs))
    own = field.estimate(residuals, np.ones(len(y)))
    return Layers(
        trend,
        covariance,
        replace(nodes, value=weight * nodes.value),
        weight,
        Kriging.of(field, residuals, own) if own else None,
    )


def fit_kriging(field: Field, matrix: np.ndarray, y: np.ndarray, trend: Trend) -> tuple[Trend, Kriging]:
    """Fit a trend and krige its residuals, with no forest between them."""
    covariance = _covariance_about(trend, field, matrix, y)
    assert covariance is not None
    trend = trend.fit(matrix, y, field.whitener(covariance))[0]
    return trend, Kriging.of(field, y - trend.predict(matrix), covariance)


def held_out_errors(layers: Layers, grower: Grower, field: Field, y: np.ndarray, trends: list[Trend]) -> np.ndarray:
    """Return the sorted sizes of cross-validated errors: of the mean alone, and with kriging per unit of spread.

    Out-of-bag errors would be too small: an undrawn row still shapes a GLS tree, as its neighbours' neighbour.
    Each fold refits only a few trees, in two halves whose disagreement shows what a full forest would gain.
    """
    n, trees = len(y), len(layers.nodes.roots)
    fold = np.random.default_rng(0).permutation(n) % FOLDS
    folds = min(FOLDS, -(-ENOUGH_ERRORS * FOLDS // n))
    half = int(np.clip(trees // 40, 1, 6))
    unfitted = next((trend for trend in trends if trend.kind == layers.trend.kind), None)

    def errors_of(number: int) -> np.ndarray:
        kept, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)[:: 1 + n // 50_000]
        n_jobs = grower.n_jobs if folds == 1 else 1
        part = Field(field.sites[kept], layers.covariance, field.lags, n_jobs)
        whitener = part.whitener(layers.covariance)
        trend = unfitted.fit(grower.matrix[kept], y[kept], whitener)[0] if unfitted else NO_TREND
        left = y - trend.predict(grower.matrix)
        small = replace(grower.on(kept), whitener=whitener if layers.covariance else None, n_jobs=n_jobs)
        nodes = small.grow(left[kept], 2 * half * number + np.arange(2 * half))
        halves = (replace(nodes, roots=roots).predict(grower.matrix, n_jobs) for roots in np.split(nodes.roots, 2))
        residuals = left[:, None] - layers.weight * np.column_stack(list(halves))
        if not layers.kriging:
            return np.array([residuals[held]] * 2)
        kriging = replace(layers.kriging, sites=part.sites, residuals=residuals[kept] - layers.kriging.mean)
        kriged, spread = kriging.predict(field.sites[held], n_jobs)
        return np.array([residuals[held], (residuals[held] - kriged) / spread[:, None]])

    pairs = np.concatenate(thread_map(errors_of, range(folds), grower.n_jobs), axis=1)
    errors = pairs.mean(axis=2)
    luck = (np.diff(pairs)[..., 0] ** 2).mean(axis=1) / 4 * (1 - 2 * half / trees)
    return (
        np.sort(np.abs(errors), axis=1)
        * np.sqrt(np.maximum(1 - luck / ((errors**2).mean(axis=1) + 1e-300), 0.25))[:, None]
    )


def _pilot_errors(grower: Grower, y: np.ndarray) -> np.ndarray:
    """Return a small forest's whitened out-of-bag errors."""
    seeds = np.arange(np.clip(PILOT_ROWS // len(y), 8, 32))
    return grower.whiten(y) - grower.judge(grower.grow(y, seeds), seeds).unseen


def _covariance_about(trend: Trend, field: Field, matrix: np.ndarray, y: np.ndarray) -> Covariance | None:
    if len(trend.terms) < len(y) / 4:
        return field.estimate(y, trend.design(matrix))
    # So many free terms would fit the field itself.
    return field.estimate(
        y, np.column_stack([np.ones(len(y)), trend.fit(matrix, y, eye_array(len(y)))[0].predict(matrix)])
    )
