"""The training sites as a random field: covariance estimates, whitening and kriging."""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csc_array, eye_array

from clearwood.spatial.covariance import Covariance, Neighbourhoods, whitener
from clearwood.spatial.likelihood import Likelihood
from clearwood.spatial.neighbours import nearest, nearest_earlier

NEIGHBOURS = 15
KRIGING_NEIGHBOURS = 30
LEAST_NUGGET = 1e-4
"""Keeps the factors well conditioned. An estimate at this floor means that no noise was found."""


class Field:
    """Sites with their earlier neighbours. `model` is a name to estimate, a fixed covariance, or None for none."""

    def __init__(self, sites: np.ndarray, model: str | Covariance | None, lags: int, n_jobs: int | None) -> None:
        self.sites, self.model, self.lags, self.n_jobs = sites, model, lags, n_jobs
        if model is not None:
            # A shuffled order approximates a field better than a sorted one; a series has its own.
            in_time = sites.shape[1] == 1
            order = (
                np.argsort(sites[:, 0], kind="stable") if in_time else np.random.default_rng(0).permutation(len(sites))
            )
            self.neighbours = nearest_earlier(sites, order, max(NEIGHBOURS, lags), n_jobs)
        if isinstance(model, str):
            self._likelihood = Likelihood(sites, self.neighbours, n_jobs)

    def on(self, rows: np.ndarray) -> Self:
        """Return some of the sites, each with those of its neighbours that are left. It only whitens."""
        part = copy.copy(self)
        part.sites = self.sites[rows]
        if self.model is not None:
            place = np.full(len(self.sites) + 1, -1, np.int32)
            place[rows] = np.arange(len(rows))
            part.neighbours = place[self.neighbours[rows]]
        return part

    def estimate(self, y: np.ndarray, design: np.ndarray) -> Covariance | None:
        """Return the covariance of `y` about the best fit on `design`."""
        if not isinstance(self.model, str):
            return self.model
        return self._likelihood.maximise(self.model, y, design, LEAST_NUGGET, self.lags)

    def whitener(self, covariance: Covariance | None) -> csc_array:
        if covariance is None:
            return eye_array(len(self.sites), format="csc")
        near = Neighbourhoods(self.sites, self.sites, self.neighbours)
        return whitener(self.neighbours, *near.solve(covariance, self.n_jobs))


@dataclass
class Kriging:
    """Residuals at the training sites, about their GLS mean, and their covariance."""

    sites: np.ndarray
    residuals: np.ndarray
    mean: float
    covariance: Covariance

    @classmethod
    def of(cls, field: Field, residuals: np.ndarray, covariance: Covariance) -> Self:
        level, values = (field.whitener(covariance) @ np.column_stack([np.ones(len(residuals)), residuals])).T
        mean = float(level @ values / (level @ level))
        return cls(field.sites, residuals - mean, mean, covariance)

    def times(self, factor: float) -> Self:
        covariance = replace(self.covariance, variance=factor**2 * self.covariance.variance)
        return type(self)(self.sites, factor * self.residuals, factor * self.mean, covariance)

    def predict(self, targets: np.ndarray, n_jobs: int | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the kriged residuals, and a new observation's deviation about them up to a common factor."""
        near = Neighbourhoods(self.sites, targets, nearest(self.sites, targets, KRIGING_NEIGHBOURS, n_jobs))
        weights, left = near.solve(self.covariance, n_jobs)
        return self.mean + near.apply(weights, self.residuals), np.sqrt(left)
