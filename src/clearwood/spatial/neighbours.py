"""Sites in a space where straight-line distance is the right one, and their nearest neighbours."""

import numpy as np
from scipy.spatial import KDTree

from clearwood.errors import InputError
from clearwood.parallel import spans, thread_count

EARTH_RADIUS_KM = 6371.0088


def embed(coordinates: np.ndarray, names: list[str], geographic: bool) -> np.ndarray:
    """Check coordinates, and put (longitude, latitude) on the globe in kilometres.

    Chords keep every covariance valid, and know no date line and no pole.
    """
    for name, column in zip(names, coordinates.T, strict=True):
        if gaps := np.isnan(column).sum():
            raise InputError(f"Coordinate {name!r} is missing in {gaps} row(s). Complete or drop those rows.")
    if not geographic:
        return np.ascontiguousarray(coordinates)
    if len(names) != 2:
        raise InputError("With `geographic`, `coords` must be two columns: longitude, then latitude.")
    for name, column, bound in zip(names, coordinates.T, (360, 90), strict=True):
        if (np.abs(column) > bound).any():
            raise InputError(
                f"Coordinate {name!r} reaches {column[np.abs(column).argmax()]:g}, past {bound} degrees. "
                "Give longitude, then latitude; or switch `geographic` off if these are planar."
            )
    longitude, latitude = np.radians(coordinates.T)
    across = np.cos(latitude)
    return EARTH_RADIUS_KM * np.column_stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)])


def nearest(sites: np.ndarray, targets: np.ndarray, count: int, n_jobs: int | None = None) -> np.ndarray:
    """Return each target's `count` nearest sites, nearest first."""
    ranks = range(1, min(count, len(sites)) + 1)
    return KDTree(sites).query(targets, list(ranks), workers=thread_count(n_jobs))[1].astype(np.int32)


def nearest_earlier(sites: np.ndarray, order: np.ndarray, count: int, n_jobs: int | None = None) -> np.ndarray:
    """Return each site's nearest sites among those before it in `order`, padded with -1."""
    result = np.full((len(sites), count), -1, np.int32)
    stop = len(sites)
    while stop > 1:
        # Most of the first `stop` sites precede each of the last few, so a short query is nearly always enough.
        start = stop * 3 // 4 if stop > 4 * count else 1
        tree = KDTree(sites[order[:stop]], balanced_tree=False)
        late = tree.indices[tree.indices >= start]
        for block in spans(len(late), 100_000):
            waiting, asked = late[block], count + count // 2 + 1
            while len(waiting):
                ranks = list(range(1, min(asked, stop) + 1))
                found = tree.query(tree.data[waiting], ranks, workers=thread_count(n_jobs) if stop > 5_000 else 1)[1]
                earlier = found < waiting[:, None]
                place = np.cumsum(earlier, axis=1)
                row, column = np.nonzero(earlier & (place <= count))
                result[order[waiting[row]], place[row, column] - 1] = order[found[row, column]]
                waiting, asked = waiting[place[:, -1] < np.minimum(waiting, count)], 3 * asked
        stop = start
    return result
