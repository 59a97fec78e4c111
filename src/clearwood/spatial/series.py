"""Autoregressive errors, as a covariance on whole time steps. Gaps in a series then need no special care."""

import numpy as np

from clearwood.errors import InputError

MAX_STEPS = 2_000


def autocorrelation(lags: tuple[float, ...], count: int) -> np.ndarray:
    """Return at least `count` autocorrelations, from lag 0, by the Yule-Walker equations."""
    order = len(lags)
    equations = np.eye(order + 1)
    for row in range(1, order + 1):
        np.subtract.at(equations[row], np.abs(row - np.arange(1, order + 1)), lags)
    values = list(np.linalg.solve(equations, np.eye(order + 1)[0]))
    while len(values) < count:
        values.append(np.dot(lags, values[: -order - 1 : -1]))
    return np.array(values)


def lags_from_partial(partial: np.ndarray) -> tuple[float, ...]:
    """Return the coefficients with these partial autocorrelations. Any within (-1, 1) are stationary."""
    lags = np.empty(0)
    for value in partial:
        lags = np.append(lags - value * lags[::-1], value)
    return tuple(lags.tolist())


def find_clock(times: np.ndarray, name: str) -> tuple[float, float]:
    """Return the first time and the step of a series that is evenly spaced but for gaps."""
    gaps = np.diff(np.sort(times))
    if not gaps.all():
        raise InputError(f"{name!r} repeats a time. Give one row per time, or use the exponential covariance.")
    step = gaps.sum() / np.rint(gaps / np.quantile(gaps, 0.25, method="lower")).sum()
    position = (times - times.min()) / step
    if np.abs(position - np.rint(position)).max() > 0.25:
        raise InputError(f"{name!r} is not evenly spaced. Use the exponential covariance, which needs no steps.")
    return float(times.min()), float(step)
