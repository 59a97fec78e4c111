"""Estimate a covariance by maximising the nearest-neighbour (Vecchia) likelihood."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from clearwood.spatial.covariance import Covariance, Neighbourhoods
from clearwood.spatial.series import lags_from_partial

MAX_TERMS = 5_000
NUGGET_BOUNDS = 1e-8, 1e4
SMOOTHNESS_BOUNDS = 0.05, 5.0


class Likelihood:
    """The likelihood of values at `sites`, given each site's earlier `neighbours`.

    A large table contributes an even spread of MAX_TERMS of its conditional densities. Each keeps its true
    neighbours, so short distances stay as well represented as they are in the table.
    """

    def __init__(self, sites: np.ndarray, neighbours: np.ndarray, n_jobs: int | None = None) -> None:
        self.rows = np.linspace(0, len(sites) - 1, min(len(sites), MAX_TERMS)).round().astype(int)
        self.near = Neighbourhoods(sites, sites[self.rows], neighbours[self.rows], keep=True)
        self.n_jobs = n_jobs
        self.extent = float(np.linalg.norm(sites - sites.mean(axis=0), axis=1).max()) or 1.0

    def profile(self, covariance: Covariance, y: np.ndarray, design: np.ndarray) -> tuple[float, float]:
        """Return the log-likelihood at the best coefficients of `design` and the best variance, and that variance."""
        return self._profile(covariance, np.column_stack([design, y]))

    def maximise(
        self,
        model: str,
        y: np.ndarray,
        design: np.ndarray,
        least_nugget: float = NUGGET_BOUNDS[0],
        lags: int = 1,
    ) -> Covariance:
        """Return the most likely covariance. The search is in units of the sites' extent, so none is favoured."""
        columns = np.column_stack([design, y])
        if model == "ar":
            bounds, axes = (
                [np.array([-4, 4])] * lags,
                [np.array([-0.5, 0.5, 1.5]), *[np.zeros(1)] * (lags - 1)],
            )
        else:
            bounds = [np.log([1e-6, 1e3]), np.arcsinh(100 * np.array([least_nugget, NUGGET_BOUNDS[1]]))]
            axes = [np.log([0.003, 0.02, 0.1, 0.4, 1.5]), np.arcsinh([10.0, 150.0])]
        if model == "matern":
            bounds, axes = [*bounds, np.log(SMOOTHNESS_BOUNDS)], [*axes, np.log([0.6])]

        def cost(point: np.ndarray) -> float:
            return -self._profile(self._at(model, point), columns)[0] / len(self.rows)

        starts = sorted(map(np.array, itertools.product(*axes)), key=cost)
        # Only the spherical likelihood is known for several peaks.
        fits = [
            minimize(
                cost,
                start,
                method="L-BFGS-B",
                bounds=bounds,
                options={"eps": 1e-6, "ftol": 1e-9, "gtol": 2e-5},
            )
            for start in starts[: 4 if model == "spherical" else 1]
        ]
        best = self._at(model, min(fits, key=lambda fit: fit.fun).x)
        return replace(best, variance=self._profile(best, columns)[1])

    def _at(self, model: str, point: np.ndarray) -> Covariance:
        if model == "ar":
            return Covariance(model, 1.0, 0.0, lags=lags_from_partial(np.tanh(point)))
        smoothness = float(np.exp(point[2])) if model == "matern" else 0.5
        # On this scale the nugget can reach its floor, where a logarithm would crawl.
        nugget = float(np.sinh(point[1]) / 100)
        return Covariance(model, self.extent * float(np.exp(point[0])), nugget, smoothness=smoothness)

    def _profile(self, covariance: Covariance, columns: np.ndarray) -> tuple[float, float]:
        weights, left = self.near.solve(covariance, self.n_jobs)
        white = (columns[self.rows] - self.near.apply(weights, columns)) / np.sqrt(left)[:, None]
        gram = white.T @ white
        error = white[:, -1] - white[:, :-1] @ np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=1e-12)[0]
        variance = max(float(np.mean(error**2)), 1e-30)
        return -(len(left) * (np.log(2 * np.pi * variance) + 1) + np.log(left).sum()) / 2, variance
