"""Fit the three layers of a spatial model in turn: a trend, a forest on what is left, and kriged residuals."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array

from clearwood.spatial.covariance import Covariance
from clearwood.spatial.field import Field, Kriging
from clearwood.spatial.grower import Grower
from clearwood.trees.nodes import NodeTable
from clearwood.trees.trend import Trend, best_trend

NO_TREND = Trend(None, [])
NO_TREND_MARGIN = 0.95
PILOT_ROWS = 40_000


class Layers(NamedTuple):
    """`covariance` is the one under which the trees grew; their values already hold `weight`. `residuals` are left."""

    trend: Trend
    covariance: Covariance | None
    nodes: NodeTable
    weight: float
    residuals: np.ndarray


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
        trend = best_trend(trends, matrix, y, whitener)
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
    return Layers(trend, covariance, replace(nodes, value=weight * nodes.value), weight, residuals)


def krige_residuals(layers: Layers, field: Field) -> Kriging | None:
    """Prepare the third layer, under a covariance of its own."""
    own = field.estimate(layers.residuals, np.ones(len(layers.residuals)))
    return Kriging.of(field, layers.residuals, own) if own else None


def fit_kriging(field: Field, matrix: np.ndarray, y: np.ndarray, trend: Trend) -> tuple[Trend, Kriging]:
    """Fit a trend and krige its residuals, with no forest between them."""
    covariance = _covariance_about(trend, field, matrix, y)
    assert covariance is not None
    trend = trend.fit(matrix, y, field.whitener(covariance))[0]
    return trend, Kriging.of(field, y - trend.predict(matrix), covariance)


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
