"""Estimate a covariance by maximising the nearest-neighbour (Vecchia) likelihood."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from clearwood.spatial.covariance import Covariance, Neighbourhoods
from clearwood.spatial.series import lags_from_partial

MAX_TERMS = 5_000
NUGGET_SCALE = 300
STARTS = [(0.004, 0.5), (0.02, 0.2), (0.02, 2.0), (0.1, 0.1), (0.1, 1.5), (0.4, 0.1), (0.4, 1.0), (1.5, 0.1)]
"""Ranges, as shares of the sites' extent, and nuggets."""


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
        errors, spread = self._errors(covariance, np.column_stack([design, y]))
        variance = max(float(np.mean(errors**2)), 1e-30)
        return -len(errors) * (np.log(2 * np.pi * variance * spread**2) + 1) / 2, variance

    def maximise(
        self, model: str, y: np.ndarray, design: np.ndarray, least_nugget: float = 1e-8, lags: int = 1
    ) -> Covariance:
        """Return the most likely covariance. The search is in units of the sites' extent, so none is favoured."""
        columns = np.column_stack([design, y])
        if model == "ar":
            bounds = [(-4.0, 4.0)] * lags
            grid = [[first] + [0.0] * (lags - 1) for first in (-0.5, 0.5, 1.5)]
        else:
            bounds = [(np.log(1e-6), np.log(1e3)), (0.0, 20.0)]
            grid = [[np.log(reach), np.arcsinh(NUGGET_SCALE * nugget * reach)] for reach, nugget in STARTS]
        if model == "matern":
            bounds, grid = [*bounds, (np.log(0.05), np.log(5))], [[*point, np.log(0.6)] for point in grid]

        def at(point: np.ndarray) -> Covariance:
            if model == "ar":
                return Covariance(model, 1.0, 0.0, lags=lags_from_partial(np.tanh(point)))
            # The data fix nugget times range far better than either, so that product is searched. On the
            # scale of sinh it can reach zero, where a logarithm would crawl.
            reach, smoothness = np.exp(point[0]), np.exp(point[2]) if model == "matern" else 0.5
            nugget = least_nugget + np.sinh(point[1]) / NUGGET_SCALE / reach
            return Covariance(model, float(self.extent * reach), float(nugget), smoothness=float(smoothness))

        def scaled(point: np.ndarray) -> np.ndarray:
            """The likelihood is a falling function of these errors' sum of squares, so Gauss-Newton steps apply."""
            errors, spread = self._errors(at(point), columns)
            return errors * spread

        starts = sorted(np.array(grid), key=lambda point: np.sum(scaled(point) ** 2))
        # In a larger table, digits of the likelihood that no prediction would notice take most of the time.
        options = {"bounds": np.transpose(bounds), "ftol": 1e-7 if len(self.rows) <= 500 else 2e-5, "max_nfev": 40}
        # Only the spherical likelihood is known for several peaks.
        fits = [least_squares(scaled, start, **options) for start in starts[: 4 if model == "spherical" else 1]]
        best = at(min(fits, key=lambda fit: fit.cost).x)
        return replace(best, variance=self.profile(best, y, design)[1])

    def _errors(self, covariance: Covariance, columns: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the last column's whitened errors about the others, and the geometric mean of their deviations."""
        weights, left = self.near.solve(covariance, self.n_jobs)
        white = (columns[self.rows] - self.near.apply(weights, columns)) / np.sqrt(left)[:, None]
        gram = white.T @ white
        errors = white[:, -1] - white[:, :-1] @ np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=1e-12)[0]
        return errors, float(np.exp(np.log(left).mean() / 2))
