"""The models that cross-validation compares."""

from typing import Any

import numpy as np
import pandas as pd

from clearwood.spatial.field import Field
from clearwood.spatial.fitting import fit_kriging
from clearwood.spatial.forest import GLSForestRegressor
from clearwood.spatial.model import Model
from clearwood.spatial.stations import Stations
from clearwood.trees.trend import Trend


def rivals(stations: Stations, settings: dict[str, dict[str, Any]], train: np.ndarray, **common: Any) -> pd.DataFrame:
    """Fit each rival on the rows `train`, and predict the others. `settings` has "rf", "rf_gls" and "predictor"."""
    X, y, new = stations.X[train], stations.y[train], stations.X[~train]
    forests = {name: GLSForestRegressor(**stations.spatial | own | common).fit(X, y) for name, own in settings.items()}
    predictors = [X.columns.get_loc(name) for name in stations.predictors]
    return pd.DataFrame(
        {
            "RF": forests["rf"].predict(new),
            "RF-GLS": forests["rf_gls"].set_params(kriging=False).predict(new),
            "RF-GLS + kriging": forests["rf_gls"].set_params(kriging=True).predict(new),
            "kriging": krige(forests["predictor"].model_, predictors, X, y.to_numpy(), new),
            "default predictor": forests["predictor"].predict(new),
        }
    )


def krige(encoder: Model, predictors: list[int], X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """Predict by a linear trend and exponential kriging alone. `encoder` was fitted on the same rows."""
    (matrix, sites), (new_matrix, new_sites) = encoder.encode(X), encoder.encode(new)
    unfitted = Trend.unfitted("linear", matrix, encoder.columns, predictors)
    trend, kriging = fit_kriging(
        Field(sites, "exponential", 1, None), matrix, (y - encoder.centre) / encoder.scale, unfitted
    )
    return encoder.centre + encoder.scale * (trend.predict(new_matrix) + kriging.predict(new_sites, None)[0])
