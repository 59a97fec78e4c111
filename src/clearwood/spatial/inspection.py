"""What a spatial model's mean function depends on, and what it leaves in space. Kriging plays no part."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from clearwood.spatial.model import Model

MOST_ROWS = 2_000
GRID = 20
DEPENDENCE_ROWS = 200


def permutation_importance(
    model: Model, X: pd.DataFrame, y: np.ndarray, seed: int = 0, n_jobs: int | None = None
) -> pd.Series:
    """Return the rise in mean squared error on held-out rows when each column is shuffled."""
    rng = np.random.default_rng(seed)
    known = np.flatnonzero(~np.isnan(y := np.asarray(y, float)))
    rows = np.resize(rng.permutation(known), min(MOST_ROWS, 5 * len(known)))
    matrix, y = model.encode(X.iloc[rows])[0], y[rows]

    def error(column: int | None) -> float:
        shuffled = matrix.copy()
        if column is not None:
            shuffled[:, column] = rng.permutation(matrix[:, column])
        return float(np.mean((y - model.mean(shuffled, n_jobs)) ** 2))

    return pd.Series([error(column) for column in range(X.shape[1])], X.columns, name="importance") - error(None)


def partial_dependence(model: Model, X: pd.DataFrame, name: str, n_jobs: int | None = None) -> pd.Series:
    """Return the mean prediction with one column set to each of its quantiles, or of its commonest levels."""
    sample, known = X.sample(min(len(X), DEPENDENCE_ROWS), random_state=0), X[name].dropna()
    if model.columns.levels[X.columns.get_loc(name)] is None:
        grid = np.unique(known.quantile(np.linspace(0.025, 0.975, GRID), interpolation="nearest").dropna())
    else:
        grid = known.value_counts().index[:GRID].to_numpy()
    varied = sample.iloc[np.tile(np.arange(len(sample)), len(grid))].assign(**{name: np.repeat(grid, len(sample))})
    return pd.Series(
        model.mean(model.encode(varied)[0], n_jobs).reshape(len(grid), len(sample)).mean(axis=1), grid, name=name
    )


def variogram(model: Model, bins: int = 14) -> pd.DataFrame:
    """Return the semivariance of the training residuals by distance, beside that of their fitted covariance."""
    if (kriging := model.kriging) is None:
        return pd.DataFrame(columns=["distance", "semivariance", "pairs", "fitted"])
    rows = np.random.default_rng(0).permutation(len(kriging.sites))[:MOST_ROWS]
    distance, halved = pdist(kriging.sites[rows]), pdist(kriging.residuals[rows, None], "sqeuclidean") / 2
    covariance = kriging.covariance
    reach = np.clip(6 * covariance.range, np.quantile(distance, 0.05), np.quantile(distance, 0.5))
    pairs = pd.DataFrame({"distance": distance, "semivariance": model.scale**2 * halved})[distance <= reach]
    groups = pairs.groupby(pd.cut(pairs["distance"], bins, labels=False))
    table = groups.mean().assign(pairs=groups.size()).reset_index(drop=True)
    shape = 1 + covariance.nugget - covariance.correlation(table["distance"].to_numpy())
    return table.assign(fitted=model.scale**2 * covariance.variance * shape)
