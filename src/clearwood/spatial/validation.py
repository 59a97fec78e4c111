"""Cross-validation of spatial models, at random and by spatial blocks."""

from typing import Any

import numpy as np
import pandas as pd

from clearwood.errors import InputError
from clearwood.spatial.neighbours import embed
from clearwood.spatial.stations import Stations

BLOCKS_PER_FOLD = 4


def assign_folds(stations: Stations, scheme: str, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold. Rows at one site, and with "blocks" rows in one patch of land, share a fold."""
    sites, site = np.unique(
        embed(stations.X[stations.coords].to_numpy(), stations.coords, stations.geographic), axis=0, return_inverse=True
    )
    if len(sites) < folds:
        raise InputError(f"{folds} folds need as many different sites, but there are {len(sites)}. Lower `folds`.")
    rng = np.random.default_rng(seed)
    group = np.arange(len(sites))
    if scheme == "blocks":
        from sklearn.cluster import KMeans

        count = min(BLOCKS_PER_FOLD * folds, len(sites))
        group = KMeans(count, init="random", n_init=1, random_state=int(rng.integers(2**31))).fit_predict(sites)
    return (rng.permutation(group.max() + 1) % folds)[group][site]


def accuracy(observed: Any, predicted: Any) -> dict[str, float]:
    """Return the RMSE and the variance explained in per cent, which the paper bases on the divisor n - 1."""
    error = np.mean((np.asarray(observed) - np.asarray(predicted)) ** 2)
    variance = np.var(np.asarray(observed), ddof=1)
    return {"rmse": float(np.sqrt(error)), "var_explained": float(100 * (1 - error / variance)) if variance else np.nan}


def summarise(errors: pd.DataFrame) -> pd.DataFrame:
    """Pool each repeat's folds, and return the mean RMSE and its spread over the repeats."""
    pooled = errors.groupby(["scheme", "model", "repeat"], sort=False)[["squared_error", "rows"]].sum()
    rmse = np.sqrt(pooled["squared_error"] / pooled["rows"]).groupby(["scheme", "model"], sort=False)
    return rmse.agg(rmse="mean", rmse_sd="std", rmse_min="min", rmse_max="max", repeats="size").reset_index()
