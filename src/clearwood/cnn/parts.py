"""Give each filter an object part: the nearest landmark or, without landmarks, a group that fires together."""

from dataclasses import dataclass

import numpy as np

from clearwood.live import live_filters


@dataclass
class Peaks:
    """Where each filter peaks in each positive image, and how high, before its ReLU.

    `position` is (images, filters, 2): x and y from 0 to 1 across the crop.
    """

    position: np.ndarray
    value: np.ndarray

    @property
    def fires(self) -> np.ndarray:
        return self.value > 0

    @property
    def live(self) -> np.ndarray:
        return live_filters(self.fires)

    def distance(self, points: np.ndarray) -> np.ndarray:
        """Return the distance to one point per image, (images, filters), as a share of the diagonal."""
        return np.linalg.norm(self.position - points[:, None], axis=2) / np.sqrt(2)

    def mean_distances(self, landmarks: np.ndarray) -> np.ndarray:
        """Return (landmarks, filters) means over the images where the filter fires and the landmark shows."""
        return np.array([mean_where(self.distance(points), self.fires) for points in landmarks.swapaxes(0, 1)])


def mean_where(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Average each column's chosen, known values; infinity where there are none."""
    chosen = chosen & ~np.isnan(values)
    count = chosen.sum(axis=0)
    return np.where(count > 0, np.where(chosen, values, 0).sum(axis=0) / np.maximum(count, 1), np.inf)


def nearest_landmark(peaks: Peaks, landmarks: np.ndarray) -> np.ndarray:
    """Return each filter's landmark, or -1 for a filter that never fires beside one."""
    distances = peaks.mean_distances(landmarks)
    return np.where(np.isfinite(distances).any(axis=0), distances.argmin(axis=0), -1)


def group_filters(peaks: Peaks, count: int) -> np.ndarray:
    """Group filters by the distance between their peaks where both fire. Larger groups come first.

    Live filters form the groups; the others join the nearest, and those that never fire get -1.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    fires, live = peaks.fires.astype(float), peaks.live
    if live.sum() < 2:
        return np.where(fires.any(axis=0), 0, -1)
    squared = np.zeros((fires.shape[1],) * 2)
    for axis in np.moveaxis(peaks.position, 2, 0):
        half = (fires * axis**2).T @ fires - (fires * axis).T @ (fires * axis)
        squared += half + half.T
    # Filters that seldom fire together are taken to be as far apart as two random cells.
    distance = np.sqrt((np.maximum(squared, 0) + 1 / 3) / (fires.T @ fires + 1))
    found = fcluster(linkage(squareform(distance[live][:, live], checks=False), "ward"), count, "maxclust")
    by_size = np.argsort(-np.bincount(found)[1:], kind="stable") + 1
    closeness = np.array([distance[:, live][:, found == group].mean(axis=1) for group in by_size])
    return np.where(fires.any(axis=0), closeness.argmin(axis=0), -1)
