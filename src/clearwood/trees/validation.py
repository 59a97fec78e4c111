"""Check the arguments of `fit` and `predict` in scikit-learn's way, while keeping text columns."""

import warnings
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import validate_data

from clearwood.errors import InputError
from clearwood.limits import MAX_COLUMNS, MAX_ROWS

E = TypeVar("E")


def as_frame(estimator: Any, X: Any, *, fitting: bool) -> pd.DataFrame:
    """Return `X` as a frame, after recording its columns or comparing them with the recorded ones."""
    if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, reset=fitting, skip_check_array=True)
        return X
    array = check_array(X, dtype=float, ensure_all_finite="allow-nan", estimator=estimator)
    validate_data(estimator, array, reset=fitting, skip_check_array=True)
    return pd.DataFrame(array, columns=[f"x{place}" for place in range(array.shape[1])], copy=False)


def training_data(estimator: Any, X: Any, y: Any, *, numeric: bool, least: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the rows that have a response, and warn of the others."""
    if y is None:
        raise InputError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    frame = as_frame(estimator, X, fitting=True)
    if len(frame) > MAX_ROWS or not 0 < frame.shape[1] <= MAX_COLUMNS:
        raise InputError(f"X has shape {frame.shape}. Give 1 to {MAX_COLUMNS:,} columns and at most {MAX_ROWS:,} rows.")
    y = column_or_1d(y, warn=True)
    check_consistent_length(frame, y)
    present = ~pd.isna(y)
    if present.sum() < least:
        raise InputError(f"Only {present.sum()} sample(s) have a response, and a fit needs {least}. Add rows.")
    if not present.all():
        warnings.warn(f"{(~present).sum()} of {len(y)} rows have no response and are left out.", stacklevel=3)
        frame, y = frame[present], y[present]
    return frame, _numeric_response(y) if numeric else y


def check_counts(estimator: Any, **least: int) -> None:
    """Require each named parameter to be a whole number of at least the given size."""
    for name, bound in least.items():
        if not isinstance(value := getattr(estimator, name), Integral) or int(value) < bound:
            raise InputError(f"{name} is {value!r}. It must be a whole number of at least {bound}.")


def check_choice(name: str, value: Any, choices: tuple) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Choose from {', '.join(map(repr, choices))}.")


def _numeric_response(y: np.ndarray) -> np.ndarray:
    try:
        values = y.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The response y must be numbers, but it holds text ({error}).") from error
    if np.isinf(values).any():
        raise InputError("The response y contains infinity. Correct those values, or make them missing.")
    return values


def stored_inputs(estimator: Any) -> dict[str, Any]:
    """Return an estimator's parameters and the columns that it expects, for its stored header."""
    parameters = estimator.get_params(deep=False)
    if not isinstance(parameters["random_state"], Integral):
        parameters["random_state"] = None
    names = getattr(estimator, "feature_names_in_", None)
    return {"parameters": parameters, "features": estimator.n_features_in_, "feature_names": names}


def restore_inputs(kind: type[E], header: dict[str, Any]) -> E:
    """Make an estimator from what `stored_inputs` returned."""
    estimator: Any = kind(**header["parameters"])
    estimator.n_features_in_ = header["features"]
    if header["feature_names"]:
        estimator.feature_names_in_ = np.array(header["feature_names"], dtype=object)
    return estimator
