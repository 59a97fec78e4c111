"""Covariance models, and the small solves that give each site its neighbours' weights."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special
from scipy.sparse import csc_array, csr_array

from clearwood.errors import InputError
from clearwood.jit import kernel
from clearwood.parallel import spans, thread_map
from clearwood.spatial.series import MAX_STEPS, autocorrelation

MODELS = ("exponential", "spherical", "matern", "gaussian", "ar")
BLOCK = 512
LANES = 32


@dataclass(frozen=True)
class Covariance:
    """Two rows at distance d have covariance `variance * rho(d / range)`; a row's own has the nugget added.

    Attributes
    ----------
    range
        In the coordinates' unit, or in kilometres for degrees. It is 1 / phi of the R packages.
    nugget
        The noise variance as a multiple of `variance`.
    smoothness
        Matérn's nu; the other models ignore it.
    lags
        The coefficients of an autoregression, for the model "ar". Its distances count time steps.
    """

    model: str
    range: float
    nugget: float
    variance: float = 1.0
    smoothness: float = 0.5
    lags: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.model not in MODELS or not (self.range > 0 and self.nugget >= 0 and self.smoothness > 0):
            raise InputError(f"{self} needs a model among {MODELS}, a positive range and no negative nugget.")
        if self.model == "ar" and not (self.lags and np.abs(np.roots([1, *np.negative(self.lags)])).max() < 1):
            raise InputError(f"The lags {self.lags} are not those of a stationary autoregression.")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), lags=tuple(stored["lags"]))

    def correlation(self, distance: np.ndarray) -> np.ndarray:
        if self.model == "ar":
            steps = np.minimum(np.rint(distance), MAX_STEPS).astype(int)
            return autocorrelation(self.lags, steps.max() + 1)[steps]
        t = distance * (1 / self.range)
        if self.model == "spherical":
            t = np.minimum(t, 1)
            return 1 - 1.5 * t + 0.5 * t * t * t
        if self.model == "matern":
            nu, t = self.smoothness, np.maximum(t, 1e-100 ** (1 / max(self.smoothness, 1)))
            return t**nu * special.kv(nu, t) / (2 ** (nu - 1) * special.gamma(nu))
        # The cap keeps exp away from its slow path for numbers that underflow.
        return np.exp(-np.minimum(t * t if self.model == "gaussian" else t, 200, out=t), out=t)


class Neighbourhoods:
    """Targets with their neighbouring sites. `keep` stores the distances, for solving many times."""

    def __init__(self, sites: np.ndarray, targets: np.ndarray, neighbours: np.ndarray, keep: bool = False) -> None:
        self.sites, self.targets, self.neighbours = sites, targets, neighbours
        self._kept: dict[int, np.ndarray] | None = {} if keep else None

    def solve(self, covariance: Covariance, n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the kriging weights, (targets, neighbours), and the variance left, in units of `variance`."""
        weights, left = np.empty(self.neighbours.shape), np.empty(len(self.neighbours))

        def work(block: slice) -> None:
            distances = self._kept.get(block.start) if self._kept else None
            if distances is None:
                distances = _distances(self.sites, self.targets[block], self.neighbours[block])
                if self._kept is not None:
                    self._kept[block.start] = distances
            _solve(
                covariance.correlation(distances),
                self.neighbours[block],
                covariance.nugget,
                weights[block],
                left[block],
            )

        thread_map(work, spans(len(left), BLOCK), n_jobs)
        return weights, left

    def apply(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return each target's weighted sum of its neighbours' values, for one or several columns."""
        return as_matrix(self.neighbours, weights, len(self.sites)) @ values


def as_matrix(neighbours: np.ndarray, weights: np.ndarray, columns: int) -> csr_array:
    """Lay weights out as a sparse matrix. Those of padding neighbours must be zero."""
    starts = np.arange(len(neighbours) + 1) * neighbours.shape[1]
    return csr_array((weights.ravel(), np.maximum(neighbours, 0).ravel(), starts), (len(neighbours), columns))


def whitener(neighbours: np.ndarray, weights: np.ndarray, left: np.ndarray) -> csc_array:
    """Return L, which takes from each row what its neighbours predict and scales the rest to variance one."""
    own = np.arange(len(left), dtype=np.int32)
    entries = np.column_stack([np.ones(len(left)), -weights]) / np.sqrt(left)[:, None]
    matrix = as_matrix(np.column_stack([own, neighbours]), entries, len(left)).tocsc()
    matrix.eliminate_zeros()
    return matrix


@kernel
def _distances(sites: np.ndarray, targets: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return the lower triangle of distances among each target's neighbours and, last, the target itself.

    The shape is (groups, pairs, LANES): targets lie along the last axis, so the solves vectorise across them.
    """
    count, m = neighbours.shape
    result = np.zeros((-(-count // LANES), m * (m + 1) // 2, LANES))
    points = np.zeros((m + 1, sites.shape[1], LANES))
    for group, out in enumerate(result):
        for lane in range(min(LANES, count - group * LANES)):
            target = group * LANES + lane
            for axis in range(sites.shape[1]):
                points[m, axis, lane] = targets[target, axis]
                for a in range(m):
                    points[a, axis, lane] = sites[neighbours[target, a], axis]
        for a in range(m + 1):
            for b in range(a):
                pair = out[a * (a - 1) // 2 + b]
                for axis in range(sites.shape[1]):
                    for lane in range(LANES):
                        pair[lane] += (points[a, axis, lane] - points[b, axis, lane]) ** 2
    return np.sqrt(result)


@kernel
def _solve(
    correlations: np.ndarray, neighbours: np.ndarray, nugget: float, weights: np.ndarray, left: np.ndarray
) -> None:
    """Cholesky-factor each target's matrix; the last row then gives its weights and what is left."""
    count, m = neighbours.shape
    factor = np.empty((m + 1, m + 1, LANES))
    inverse = np.empty((m + 1, LANES))
    real = np.ones((m + 1, LANES))
    entry = np.empty(LANES)
    for group in range(len(correlations)):
        lanes = min(LANES, count - group * LANES)
        for lane in range(lanes):
            for a in range(m):
                real[a, lane] = neighbours[group * LANES + lane, a] >= 0
        for a in range(m + 1):
            for b in range(a + 1):
                if b < a:
                    for lane in range(LANES):
                        entry[lane] = correlations[group, a * (a - 1) // 2 + b, lane] * real[a, lane] * real[b, lane]
                else:
                    entry[:] = 1 + nugget
                for k in range(b):
                    for lane in range(LANES):
                        entry[lane] -= factor[a, k, lane] * factor[b, k, lane]
                if b < a:
                    for lane in range(LANES):
                        factor[a, b, lane] = entry[lane] * inverse[b, lane]
                else:
                    # No pivot is below the nugget, but for rounding.
                    for lane in range(LANES):
                        inverse[a, lane] = 1 / np.sqrt(max(entry[lane], nugget, 1e-12))
        for b in range(m - 1, -1, -1):
            for lane in range(LANES):
                entry[lane] = factor[m, b, lane] * inverse[b, lane]
            for k in range(b):
                for lane in range(LANES):
                    factor[m, k, lane] -= factor[b, k, lane] * entry[lane]
            for lane in range(lanes):
                weights[group * LANES + lane, b] = entry[lane]
        for lane in range(lanes):
            left[group * LANES + lane] = inverse[m, lane] ** -2
