import json
from pathlib import Path
from typing import Literal

from clearwood import stage


def cross_validate(
    *,
    stations: Path,
    errors: Path,
    forests: str,
    scheme: Literal["random", "blocks"] = "random",
    fold: tuple[int, ...] = (0,),
    folds: int = 5,
    repeats: int = 3,
    n_estimators: int = 100,
    seed: int = 0,
) -> None:
    """Score RF, RF-GLS, kriging and the default predictor on some folds of every repeat.

    Parameters
    ----------
    errors
        The Parquet file to write.
    forests
        JSON with the settings of "rf", "rf_gls" and "predictor", as fit_forest takes them.
    scheme
        Whether folds are random sites or patches of land.
    fold
        The folds to score, from 0.
    """
    import itertools

    import pandas as pd

    from clearwood.files import write_parquet
    from clearwood.parallel import progress
    from clearwood.spatial.rivals import rivals
    from clearwood.spatial.stations import Stations
    from clearwood.spatial.validation import assign_folds

    data, rows = Stations.load(stations), []
    assigned = [assign_folds(data, scheme, folds, seed * repeats + repeat) for repeat in range(repeats)]
    for own, repeat in progress(list(itertools.product(fold, range(repeats))), "Fits"):
        held = assigned[repeat] == own
        predicted = rivals(
            data,
            json.loads(forests),
            ~held,
            n_estimators=n_estimators,
            n_jobs=stage.threads(),
            random_state=seed + repeat,
        )
        for model, values in predicted.items():
            squared = ((values.to_numpy() - data.y[held]) ** 2).sum()
            rows.append(
                {"scheme": scheme, "repeat": repeat, "model": model, "squared_error": squared, "rows": held.sum()}
            )
    write_parquet(pd.DataFrame(rows), errors)


if __name__ == "__main__":
    stage.run(cross_validate)
