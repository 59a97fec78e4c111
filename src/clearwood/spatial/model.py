"""A fitted spatial model: what prediction needs and what is stored. It does not import scikit-learn."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from clearwood import store
from clearwood.errors import InputError
from clearwood.parallel import spans
from clearwood.spatial.covariance import Covariance
from clearwood.spatial.field import Kriging
from clearwood.spatial.neighbours import nearest
from clearwood.spatial.places import Places
from clearwood.trees.columns import Columns
from clearwood.trees.nodes import NodeTable
from clearwood.trees.trend import Term, Trend

CHUNK = 500_000
RANGE_MARGIN = 0.25
SPACING_MARGIN = 2


class Prediction(NamedTuple):
    """`spread` is the deviation of a new observation about `value`, up to a common factor."""

    value: np.ndarray
    spread: np.ndarray


@dataclass
class Model:
    """Predicts `centre + scale * (trend + forest + kriged residual)`.

    Attributes
    ----------
    errors
        (2, rows): sorted sizes of held-out errors of the mean alone and, per unit of spread, with kriging.
    ranges
        (2, columns): the least and the greatest training value.
    """

    columns: Columns
    places: Places
    centre: float
    scale: float
    trend: Trend
    nodes: NodeTable
    kriging: Kriging | None
    errors: np.ndarray
    ranges: np.ndarray

    def blend(self, ordinary: NodeTable, share: float) -> Self:
        """Give an ordinary forest its `share` of every prediction, and scale the three layers to the rest."""
        kriging = self.kriging.times(1 - share) if self.kriging else None
        return replace(
            self, trend=self.trend.times(1 - share), nodes=self.nodes.blend(ordinary, share), kriging=kriging
        )

    def encode(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the encoded table and its sites."""
        matrix = self.columns.encode(frame)
        return matrix, self.places.unwrap(matrix)

    def mean(self, matrix: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self.centre + self.scale * (self.trend.predict(matrix) + self.nodes.predict(matrix, n_jobs))

    def predict(self, frame: pd.DataFrame, krige: bool, n_jobs: int | None) -> Prediction:
        value, spread = np.empty(len(frame)), np.ones(len(frame))
        for rows in spans(len(frame), CHUNK):
            matrix, sites = self.encode(frame.iloc[rows])
            value[rows] = self.mean(matrix, n_jobs)
            if krige and self.kriging:
                residual, spread[rows] = self.kriging.predict(sites, n_jobs)
                value[rows] += self.scale * residual
        return Prediction(value, spread)

    def interval(self, prediction: Prediction, krige: bool, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Widen a prediction by the held-out error that `level` of new errors should stay below."""
        if not 0 < level < 1:
            raise InputError(f"level is {level}. It must lie between 0 and 1, as 0.9 does.")
        errors = self.errors[int(krige)]
        half = self.scale * errors[min(int(np.ceil(level * (len(errors) + 1))), len(errors)) - 1] * prediction.spread
        return prediction.value - half, prediction.value + half

    def outside(self, frame: pd.DataFrame, n_jobs: int | None) -> np.ndarray:
        """Mark rows with an unseen level, a value well past the training range, or no training site nearby."""
        matrix, sites = self.encode(frame)
        low, high = self.ranges + RANGE_MARGIN * np.ptp(self.ranges, axis=0) * [[-1], [1]]
        odd = ((matrix < low) | (matrix > high)) & (low < high) | np.isnan(matrix) & frame.notna().to_numpy()
        if not self.kriging:
            return odd.any(axis=1)
        known = self.kriging.sites
        return odd.any(axis=1) | (
            np.linalg.norm(known[nearest(known, sites, 1, n_jobs)[:, 0]] - sites, axis=1) > self._reach
        )

    @cached_property
    def _reach(self) -> float:
        """Twice the distance within which nearly every training site has another."""
        if not self.kriging or len(known := np.unique(self.kriging.sites, axis=0)) < 2:
            return 0.0
        sample = np.arange(0, len(known), 1 + len(known) // 10_000)
        spacing = np.linalg.norm(known[nearest(known, known[sample], 2)[:, 1]] - known[sample], axis=1)
        return SPACING_MARGIN * float(np.quantile(spacing, 0.99))

    def plain_nodes(self) -> NodeTable:
        """Return the trees for reading rules, with longitudes as the training table wrote them."""
        if self.places.seam is None:
            return self.nodes
        past = (self.nodes.feature == self.places.columns[0]) & (self.nodes.threshold > self.places.east)
        return replace(self.nodes, threshold=self.nodes.threshold - 360 * past)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header: dict[str, Any] = {name: asdict(getattr(self, name)) for name in ("columns", "places", "trend")}
        header |= {"centre": self.centre, "scale": self.scale, "kriging": None}
        arrays = self.nodes.arrays() | {"errors": self.errors, "ranges": self.ranges}
        if self.kriging:
            header["kriging"] = {"mean": self.kriging.mean, "covariance": asdict(self.kriging.covariance)}
            arrays |= {"sites": self.kriging.sites, "residuals": self.kriging.residuals}
        return header, arrays

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the model of a stored GLSForestRegressor."""
        return cls.from_stored(*store.load(path, "a forest"))

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        kriging = None
        if stored := header["kriging"]:
            kriging = Kriging(
                arrays["sites"], arrays["residuals"], stored["mean"], Covariance.from_stored(stored["covariance"])
            )
        trend = Trend(**header["trend"] | {"terms": [Term(**term) for term in header["trend"]["terms"]]})
        return cls(
            Columns(**header["columns"]),
            Places(**header["places"]),
            header["centre"],
            header["scale"],
            trend,
            NodeTable.from_arrays(arrays),
            kriging,
            arrays["errors"],
            arrays["ranges"],
        )
