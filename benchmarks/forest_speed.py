"""GLSForestRegressor against R's RandomForestsGLS and scikit-learn's forest. One thread unless stated."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import Row, r_seconds, seconds, simulate, with_peak_memory
from clearwood.spatial import Covariance, GLSForestRegressor


def forest(trees: int, **settings: Any) -> GLSForestRegressor:
    common = {"coords_as_predictors": False, "max_features": 3, "trend": None, "random_state": 0}
    return GLSForestRegressor(["east", "north"], n_estimators=trees, **common | settings)


def fit_and_predict(rows: int) -> float:
    X, y = simulate(rows)
    forest(4).fit(X[:6_000], y[:6_000]).predict(X[:10])
    return seconds(lambda: forest(4, n_jobs=2).fit(X, y).predict(X), repeats=1)


def run() -> Iterator[Row]:
    for rows, r_trees in ((135, 50), (500, 3), (1_000, 1)):
        X, y = simulate(rows)
        ours = seconds(forest(200, covariance=Covariance("exponential", 0.2, 0.1)).fit, X, y) / 200
        call = f"RFGLS_estimate_spatial(m[, 9:10], d$y, m[, 1:8], ntree = {r_trees}, mtry = 3, nthsize = 20)"
        theirs = r_seconds(["RandomForestsGLS"], X.assign(y=y), "m <- as.matrix(d)", call) / r_trees
        yield Row(
            f"whole fit per tree, {rows:,} rows, given covariance", "ms", 1e3 * ours, "RandomForestsGLS", 1e3 * theirs
        )

    for rows, repeats in ((2_000, 3), (100_000, 1)):
        X, y = simulate(rows)
        one, two = forest(100), forest(100, n_jobs=2)
        ours = seconds(one.fit, X, y, repeats=repeats)
        leaves = round((one.model_.nodes.left < 0).sum() / 100)
        peer = RandomForestRegressor(100, max_features=3, max_leaf_nodes=leaves, random_state=0)
        yield Row(
            f"fit of 100 trees, {rows:,} rows",
            "s",
            ours,
            "scikit-learn, as many leaves",
            seconds(peer.fit, X.iloc[:, :8], y, repeats=repeats),
        )
        yield Row(
            f"the same on two threads, {rows:,} rows", "s", seconds(two.fit, X, y, repeats=repeats), "one thread", ours
        )
        np.testing.assert_array_equal(one.predict(X[:1_000]), two.predict(X[:1_000]))

    (small, _), (large, memory) = (with_peak_memory(fit_and_predict, rows) for rows in (100_000, 1_000_000))
    yield Row("fit of 4 trees and predict, 100,000 rows, two threads", "s", small, "1,000,000 rows", large)
    yield Row("peak memory of that at 1,000,000 rows", "GB", memory)
