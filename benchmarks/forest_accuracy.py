"""The default predictor's held-out error and coverage, against an ordinary forest and kriging."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import SHARED, Row, Table, real_tables, rmse, simulate
from clearwood.spatial import GLSForestRegressor
from clearwood.spatial.rivals import krige


def compare(table: Table) -> Iterator[Row]:
    errors: dict[str, list[np.ndarray]] = {"ours": [], "scikit-learn's forest": [], "linear trend and kriging": []}
    covered, numeric = [], pd.get_dummies(table.X)
    for train, test in table.folds():
        X, y, new, truth = table.X.iloc[train], table.y[train], table.X.iloc[test], table.y[test]
        ours = GLSForestRegressor(**table.spatial, n_jobs=2, random_state=0).fit(X, y)
        ordinary = RandomForestRegressor(300, max_features=1 / 3, n_jobs=2, random_state=0).fit(numeric.iloc[train], y)
        predictions = (
            ours.predict(new),
            ordinary.predict(numeric.iloc[test]),
            krige(ours.model_, list(range(X.shape[1])), X, y, new),
        )
        for found, predicted in zip(errors.values(), predictions, strict=True):
            found.append(predicted - truth)
        lower, upper = ours.predict_interval(new, level=0.9)
        covered += list((lower <= truth) & (truth <= upper))
    own = rmse(errors.pop("ours"))
    for peer, found in errors.items():
        yield Row(table.name, "RMSE", own, peer, rmse(found))
    yield Row(f"{table.name}, 90% intervals", "% covered", 100 * np.mean(covered))


def jura() -> Iterator[Row]:
    known, new = (
        pd.read_csv(SHARED / f"data/tables/jura_{part}.csv").eval("east = 1000 * Xloc\nnorth = 1000 * Yloc")
        for part in ("pred", "val")
    )
    errors = {}
    for unit, coords in {
        "kilometres": ["Xloc", "Yloc"],
        "metres": ["east", "north"],
        "degrees": ["long", "lat"],
    }.items():
        columns = [*coords, "Landuse", "Rock"]
        forest = GLSForestRegressor(coords, geographic=unit == "degrees", random_state=0).fit(
            known[columns], known["Cd"]
        )
        errors[unit] = rmse([forest.predict(new[columns]) - new["Cd"].to_numpy()])
    for unit in ("metres", "degrees"):
        yield Row(f"Jura cadmium in {unit}", "RMSE", errors[unit], "in kilometres", errors["kilometres"])


def run() -> Iterator[Row]:
    for table in real_tables():
        yield from compare(table)
    if SHARED.is_dir():
        yield from jura()
    spatial = {"coords": ["east", "north"]}
    yield from compare(Table("simulated field, 10,000 rows", *simulate(10_000, seed=101), spatial))
    X, y = simulate(800, seed=102, predictors=60)
    X.iloc[:, :60] *= np.where(np.random.default_rng(0).random((800, 60)) < 0.01, 100, 1)
    yield from compare(Table("simulated field, 800 rows, 60 predictors with outliers", X, y, spatial))
