"""Small made-up data that several test modules share."""

import numpy as np
import pandas as pd


def planted_modes(seed, count, filters=32, modes=3):
    """Return x, g, y, positive and the positives' modes, for `count` positives and then as many negatives."""
    rng = np.random.default_rng(seed)
    mode, positive = np.arange(2 * count) % modes, np.arange(2 * count) < count
    g = rng.gamma(0.7, size=(modes, filters))[mode] * rng.lognormal(0, 0.15, (2 * count, filters))
    x = rng.gamma(4, 0.25, (2 * count, filters)) * np.where(positive, 1, 0.05)[:, None]
    x *= rng.random(x.shape) < 0.9
    return x, g, (g * x).sum(axis=1) - 0.1 * filters, positive, mode[:count]


def field(seed, count, noise=0.3):
    """Return stations whose response is a known function of `wet` and `soil` plus a smooth field and noise."""
    rng = np.random.default_rng(seed)
    sites, wet = rng.random((count, 2)) * 1_000, rng.random(count)
    soil = rng.choice(["clay", "peat", "sand"], count)
    waves = np.cos(sites @ rng.normal(0, 0.008, (2, 60)) + rng.uniform(0, 7, 60)).sum(axis=1) / np.sqrt(30)
    frame = pd.DataFrame({"x": sites[:, 0], "y": sites[:, 1], "wet": wet, "soil": soil, "idle": rng.random(count)})
    return frame, 3 * (wet > 0.5) + 2 * (soil == "peat") + waves + rng.normal(0, noise, count)


def rmse(observed, predicted):
    return np.sqrt(np.mean((np.asarray(observed) - predicted) ** 2))
