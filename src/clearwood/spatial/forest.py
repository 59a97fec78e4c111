"""The scikit-learn estimator for random forests with GLS splits."""

from collections.abc import Sequence
from dataclasses import asdict, replace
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
from clearwood.parallel import single_threaded_blas
from clearwood.spatial.covariance import MODELS, Covariance
from clearwood.spatial.field import Field, Kriging
from clearwood.spatial.fitting import Grower, Grown, covariance_design
from clearwood.spatial.inspection import partial_dependence, permutation_importance
from clearwood.spatial.likelihood import MAX_TERMS
from clearwood.spatial.model import Model
from clearwood.spatial.places import Places
from clearwood.spatial.trend import Trend
from clearwood.trees.columns import Columns
from clearwood.trees.cuts import Cuts
from clearwood.trees.sampling import tree_seeds
from clearwood.trees.skeleton import Limits
from clearwood.trees.validation import as_frame, check_choice, check_counts, restore_inputs, stored_inputs, training_data

LEAST_ROWS = 10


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
        "linear", None, or "auto", which chooses among those and a trend in ranks, and shrinks a forest that
        adds nothing to it.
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
        n_estimators: int = 200,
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
        trend, covariance, grown = self._fit_mean(matrix, target, columns, self._predictors(columns, places), field)

        left = target - trend.predict(matrix)
        kriging = None
        if residual_covariance := field.estimate(left - grown.fitted, np.ones(len(left))):
            kriging = Kriging.of(field, left - grown.fitted, residual_covariance)
        errors = _held_out_errors(left, grown, kriging, self.n_jobs)
        ranges = np.array([np.fmin.reduce(matrix), np.fmax.reduce(matrix)])
        self.model_ = Model(columns, places, centre, scale, trend, grown.nodes, kriging, errors, ranges)
        if covariance and isinstance(self.covariance, str):
            covariance = replace(covariance, variance=covariance.variance * scale**2)
        self.covariance_, self.trend_ = covariance, trend.kind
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
        check_choice("trend", self.trend, ("auto", "linear", None))
        if not isinstance(self.covariance, Covariance):
            check_choice("covariance", self.covariance, (*MODELS, None))
        wanted = self.max_features
        if not isinstance(wanted, Real) or not (wanted >= 1 if isinstance(wanted, Integral) else 0 < wanted <= 1):
            raise InputError(f"max_features is {wanted!r}. Give a number of columns, or a share from 0 to 1.")

    def _predictors(self, columns: Columns, places: Places) -> list[int]:
        return [column for column in range(len(columns.names)) if self.coords_as_predictors or column not in places.columns]

    def _fit_mean(
        self, matrix: np.ndarray, y: np.ndarray, columns: Columns, predictors: list[int], field: Field
    ) -> tuple[Trend, Covariance | None, Grown]:
        if not predictors:
            raise InputError("X holds only coordinates. Add a predictor, or switch coords_as_predictors on.")
        kinds = {"auto": ["linear", "ranks"], "linear": ["linear"], None: []}[self.trend]
        candidates = [Trend.unfitted(kind, matrix, columns, predictors) for kind in kinds]
        trend = no_trend = Trend(None, [])
        covariance = field.estimate(y, covariance_design(candidates[0] if kinds else no_trend, matrix, y))
        whitener = field.whitener(covariance)

        tried = self.max_features if isinstance(self.max_features, Integral) else np.ceil(self.max_features * len(predictors) - 1e-9)
        limits = Limits(int(min(tried, len(predictors))), int(self.node_size), len(y))
        cuts = Cuts.of(matrix[:, predictors], self.n_quantiles, [columns.levels[column] for column in predictors])
        grower = Grower(matrix, predictors, cuts, whitener if covariance else None, limits, self.n_jobs)
        seeds = tree_seeds(self.random_state, self.n_estimators)

        if candidates:
            trend = min((candidate.fit(matrix, y, whitener) for candidate in candidates), key=lambda fit: fit[1])[0]
        if self.trend == "auto" and grower.prefers_no_trend(y, trend, seeds):
            trend = no_trend
        left = y - trend.predict(matrix)
        grown = grower.grow(left, seeds)
        return trend, covariance, grower.temper(grown, left) if self.trend == "auto" else grown


def krige(fitted: GLSForestRegressor, X: Any, y: Any, new: Any) -> np.ndarray:
    """Predict by a linear trend and kriging alone, as a rival of a forest that was `fitted` on the same rows."""
    model, y = fitted.model_, np.asarray(y, float)
    (matrix, sites), (new_matrix, new_sites) = model.encode(X), model.encode(new)
    field = Field(sites, fitted.covariance or "exponential", fitted.lags, fitted.n_jobs)
    trend = Trend.unfitted("linear", matrix, model.columns, fitted._predictors(model.columns, model.places))
    covariance = field.estimate(y, covariance_design(trend, matrix, y))
    assert covariance
    trend = trend.fit(matrix, y, field.whitener(covariance))[0]
    return trend.predict(new_matrix) + Kriging.of(field, y - trend.predict(matrix), covariance).predict(new_sites, fitted.n_jobs)[0]


def _canonical_order(matrix: np.ndarray, y: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Order rows by their content alone. In a large table, near sites then go near each other in memory."""
    order = np.argsort(y) if len(np.unique(y)) == len(y) else np.lexsort([*matrix.T, y])
    return order[KDTree(sites[order]).indices] if sites.size and len(y) > MAX_TERMS else order


def _held_out_errors(y: np.ndarray, grown: Grown, kriging: Kriging | None, n_jobs: int | None) -> np.ndarray:
    """Predict rows from the trees that did not draw them, and krige them from the other rows."""
    error = y - np.nan_to_num(grown.unseen)
    rows = np.flatnonzero(~np.isnan(grown.unseen))
    rows = rows[:: 1 + len(rows) // 10_000] if len(rows) else np.arange(len(y))
    kriged, spread = kriging.leave_out(rows, n_jobs) if kriging else (0.0, 1.0)
    return np.sort(np.abs([error[rows], (error[rows] - kriged) / spread]), axis=1)
