"""The scikit-learn estimator for random forests with GLS splits."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from clearwood import store
from clearwood.errors import InputError
from clearwood.parallel import single_threaded_blas, thread_map
from clearwood.spatial.covariance import MODELS, Covariance
from clearwood.spatial.field import Field
from clearwood.spatial.fitting import fit_layers, krige_residuals
from clearwood.spatial.grower import Grower
from clearwood.spatial.holdout import Holdout, refit
from clearwood.spatial.inspection import partial_dependence, permutation_importance
from clearwood.spatial.likelihood import MAX_TERMS
from clearwood.spatial.model import Model
from clearwood.spatial.places import Places
from clearwood.trees.columns import Columns
from clearwood.trees.cuts import Cuts
from clearwood.trees.sampling import tree_seeds
from clearwood.trees.skeleton import Limits
from clearwood.trees.trend import KINDS, Trend
from clearwood.trees.validation import (
    as_frame,
    check_choice,
    check_counts,
    restore_inputs,
    stored_inputs,
    training_data,
)

LEAST_ROWS = 10
TRENDS: dict[str | None, list[str]] = {"auto": KINDS, "linear": ["linear"], None: []}


class GLSForestRegressor(RegressorMixin, BaseEstimator):
    """A random forest for spatially or serially correlated data, with a trend and kriged residuals.

    `X` may hold text, categories and missing values. Results do not depend on the order of the rows, the
    unit of the coordinates or `n_jobs`.

    Parameters
    ----------
    coords
        Names or positions of the coordinate columns of `X`, or of its one time column. Without them rows
        are taken as independent.
    geographic
        Whether `coords` are longitude and latitude in degrees.
    coords_as_predictors
        Whether the trend and the trees may use the coordinates, as in Golini, Patelli and Barber.
    max_features
        Columns tried per node: a number, or a share that is rounded up.
    node_size
        A node with at most this many rows is not split.
    n_quantiles
        Cut only at these quantiles (10 for deciles), or anywhere for None.
    covariance
        "exponential", "spherical", "matern", "gaussian" or "ar" to estimate by maximum likelihood; a
        `Covariance` to use as it is; or None for an ordinary forest without kriging.
    lags
        The order of the autoregression.
    trend
        "linear", None, or "auto", which chooses among those and a trend in ranks, shrinks a forest that adds
        nothing to it, and gives an ordinary forest up to half of the prediction where that lowers the error.
    kriging
        Whether predictions add the kriged residual to the mean. It can be changed after the fit.

    Attributes
    ----------
    covariance_ : Covariance or None
        The covariance under which the trees were grown.
    trend_ : str or None
        The kind of trend used.
    n_dropped_ : int
        Rows left out for having no response.
    """

    def __init__(
        self,
        coords: Sequence[str | int] | None = None,
        *,
        geographic: bool = False,
        coords_as_predictors: bool = True,
        n_estimators: int = 500,
        max_features: float = 1 / 3,
        node_size: int = 20,
        n_quantiles: int | None = None,
        covariance: str | Covariance | None = "exponential",
        lags: int = 1,
        trend: str | None = "auto",
        kriging: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.coords = coords
        self.geographic = geographic
        self.coords_as_predictors = coords_as_predictors
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.node_size = node_size
        self.n_quantiles = n_quantiles
        self.covariance = covariance
        self.lags = lags
        self.trend = trend
        self.kriging = kriging
        self.n_jobs = n_jobs
        self.random_state = random_state

    @single_threaded_blas()
    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        frame, response = training_data(self, X, y, numeric=True, least=LEAST_ROWS)
        self.n_dropped_ = len(np.asarray(y)) - len(response)
        columns = Columns.of(frame, response)
        matrix = columns.encode(frame)
        coords = [] if self.coords is None else [self.coords] if isinstance(self.coords, str | int) else self.coords
        series = getattr(self.covariance, "model", self.covariance) == "ar"
        places = Places.of(coords, columns, matrix, self.geographic, series)
        sites = places.unwrap(matrix)
        order = _canonical_order(matrix, response, sites)
        matrix, response, sites = matrix[order], response[order], sites[order]

        centre, scale = float(response.mean()), float(response.std()) or 1.0
        target = (response - centre) / scale
        field = Field(sites, self.covariance if len(coords) else None, self.lags, self.n_jobs)
        grower = self._grower(matrix, columns, places)
        trends = [Trend.unfitted(kind, matrix, columns, grower.predictors) for kind in TRENDS[self.trend]]
        auto, seeds = self.trend == "auto", tree_seeds(self.random_state, self.n_estimators)
        layers = fit_layers(grower, field, target, trends, auto, seeds)
        jobs: list[partial[Any]] = [
            partial(refit, layers, grower, field, target, trends, auto),
            partial(krige_residuals, layers, field),
        ]
        refits, kriging = thread_map(lambda job: job(), jobs, self.n_jobs)
        holdout = Holdout.of(refits, kriging, len(seeds), self.n_jobs)
        share = holdout.ordinary_share() if auto else 0.0
        ranges = np.array([np.fmin.reduce(matrix), np.fmax.reduce(matrix)])
        model = Model(columns, places, centre, scale, layers.trend, layers.nodes, kriging, holdout.sizes(share), ranges)
        few = seeds[: math.ceil(share * len(seeds) / 2)]
        self.model_ = model.blend(grower.ordinary().grow(target, few), share) if share else model
        self.covariance_, self.trend_ = layers.covariance, layers.trend.kind
        if layers.covariance and isinstance(self.covariance, str):
            self.covariance_ = replace(layers.covariance, variance=layers.covariance.variance * scale**2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(as_frame(self, X, fitting=False), self.kriging, self.n_jobs).value

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Return bounds within which a new observation falls with probability `level`."""
        check_is_fitted(self)
        prediction = self.model_.predict(as_frame(self, X, fitting=False), self.kriging, self.n_jobs)
        return self.model_.interval(prediction, self.kriging, level)

    def outside(self, X: Any) -> np.ndarray:
        """Mark the rows that lie far outside the training data, in space or in a predictor."""
        check_is_fitted(self)
        return self.model_.outside(as_frame(self, X, fitting=False), self.n_jobs)

    def importance(self, X: Any, y: Any) -> pd.Series:
        """Return each column's permutation importance for the mean function. Give rows that `fit` did not see."""
        check_is_fitted(self)
        return permutation_importance(self.model_, as_frame(self, X, fitting=False), y, n_jobs=self.n_jobs)

    def partial_dependence(self, X: Any, column: str) -> pd.Series:
        """Return the mean function, averaged over `X`, along one column's quantiles or levels."""
        check_is_fitted(self)
        return partial_dependence(self.model_, as_frame(self, X, fitting=False), column, self.n_jobs)

    def save(self, path: str | Path) -> None:
        """Store the fitted forest as safetensors. The file holds the training sites and their residuals."""
        check_is_fitted(self)
        header, arrays = self.model_.to_stored()
        fitted = {"covariance": self.covariance_ and asdict(self.covariance_), "dropped": self.n_dropped_}
        inputs = stored_inputs(self)
        if isinstance(self.covariance, Covariance):
            inputs["parameters"]["covariance"] = asdict(self.covariance)
        store.save(path, "a forest", header | fitted | inputs, arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        header, arrays = store.load(path, "a forest")
        forest = restore_inputs(cls, header)
        if isinstance(forest.covariance, dict):
            forest.covariance = Covariance.from_stored(forest.covariance)
        forest.model_, forest.n_dropped_ = Model.from_stored(header, arrays), header["dropped"]
        forest.covariance_ = header["covariance"] and Covariance.from_stored(header["covariance"])
        forest.trend_ = forest.model_.trend.kind
        return forest

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        check_counts(self, n_estimators=1, node_size=1, lags=1)
        if self.n_quantiles is not None:
            check_counts(self, n_quantiles=2)
        check_choice("trend", self.trend, tuple(TRENDS))
        if not isinstance(self.covariance, Covariance):
            check_choice("covariance", self.covariance, (*MODELS, None))
        wanted = self.max_features
        if not isinstance(wanted, Real) or not (wanted >= 1 if isinstance(wanted, Integral) else 0 < wanted <= 1):
            raise InputError(f"max_features is {wanted!r}. Give a number of columns, or a share from 0 to 1.")

    def _grower(self, matrix: np.ndarray, columns: Columns, places: Places) -> Grower:
        predictors = [
            column for column in range(len(columns.names)) if self.coords_as_predictors or column not in places.columns
        ]
        if not predictors:
            raise InputError("X holds only coordinates. Add a predictor, or switch coords_as_predictors on.")
        tried = (
            self.max_features
            if isinstance(self.max_features, Integral)
            else np.ceil(self.max_features * len(predictors) - 1e-9)
        )
        limits = Limits(int(min(tried, len(predictors))), int(self.node_size), len(matrix))
        cuts = Cuts.of(matrix[:, predictors], self.n_quantiles, [columns.levels[column] for column in predictors])
        return Grower(matrix, predictors, cuts, limits, self.n_jobs)


def _canonical_order(matrix: np.ndarray, y: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Order rows by their content alone. In a large table, near sites then go near each other in memory."""
    order = np.argsort(y) if len(np.unique(y)) == len(y) else np.lexsort([*matrix.T, y])
    return order[KDTree(sites[order]).indices] if sites.size and len(y) > MAX_TERMS else order
