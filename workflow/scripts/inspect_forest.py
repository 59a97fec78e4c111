from pathlib import Path

from clearwood import stage

ENOUGH_TEST_ROWS = 200
FOLDS = 5


def inspect_forest(*, stations: Path, forest: Path, importance: Path, dependence: Path, seed: int = 0) -> None:
    """Write a forest's held-out permutation importance and its partial dependence, as CSV.

    With few test stations, importance comes from refits on five folds, so that every station is held out once.
    """
    import pandas as pd
    from sklearn.base import clone

    from clearwood.files import write_csv
    from clearwood.spatial.forest import GLSForestRegressor
    from clearwood.spatial.stations import Stations
    from clearwood.spatial.validation import assign_folds

    data = Stations.load(stations)
    model = GLSForestRegressor.load(forest).set_params(n_jobs=stage.threads())
    if data.test.sum() >= ENOUGH_TEST_ROWS:
        rises = model.importance(data.X[data.test], data.y[data.test])
    else:
        refit = clone(model).set_params(n_estimators=min(model.n_estimators, 200))
        fold = assign_folds(data, "random", FOLDS, seed)
        held_out = (fold == number for number in range(FOLDS))
        rises = sum(
            refit.fit(data.X[~rows], data.y[~rows]).importance(data.X[rows], data.y[rows]) * rows.mean()
            for rows in held_out
        )
    rises = rises[data.predictors].sort_values(ascending=False)
    write_csv(rises.rename_axis("predictor").reset_index(), importance)

    curves = {name: model.partial_dependence(data.X[~data.test], name) for name in rises.index[:12]}
    write_csv(pd.concat(curves, names=["predictor", "value"]).rename("mean").reset_index(), dependence)


if __name__ == "__main__":
    stage.run(inspect_forest)
