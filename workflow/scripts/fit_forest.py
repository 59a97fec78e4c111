import json
import logging
from pathlib import Path

from clearwood import stage


def fit_forest(*, stations: Path, forest: Path, settings: str = "{}", all_rows: bool = False, seed: int = 0) -> None:
    """Fit a forest on the training stations.

    Parameters
    ----------
    forest
        The file to write.
    settings
        Arguments of GLSForestRegressor as JSON, such as '{"trend": null, "n_quantiles": 10}'.
    all_rows
        Fit on the test stations too, for a model of new places.
    """
    from clearwood.spatial.forest import GLSForestRegressor
    from clearwood.spatial.stations import Stations

    data = Stations.load(stations)
    rows = ~data.test | all_rows
    model = GLSForestRegressor(**data.spatial | json.loads(settings), n_jobs=stage.threads(), random_state=seed)
    model.fit(data.X[rows], data.y[rows]).set_params(n_jobs=None).save(forest)
    logging.getLogger("clearwood").info("Fitted on %d rows; trend %s; %s", rows.sum(), model.trend_, model.covariance_)


if __name__ == "__main__":
    stage.run(fit_forest)
