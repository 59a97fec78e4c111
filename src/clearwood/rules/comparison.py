"""Summarise how each method fared on each forest over the folds."""

from typing import Any

import numpy as np
import pandas as pd

from clearwood.rules.stability import stability

KEYS = ["n_quantiles", "method", "forest"]


def fold_result(observed: np.ndarray, forest: np.ndarray, rules: np.ndarray, names: set[str]) -> dict[str, Any]:
    """Reduce one list's held-out predictions, and its forest's, to sums that can be pooled."""
    return {
        "rows": len(observed),
        "squared_error": float(np.sum((rules - observed) ** 2)),
        "squared_gap": float(np.sum((rules - forest) ** 2)),
        "forest_error": float(np.sum((forest - observed) ** 2)),
        "forest_spread": float(np.sum((forest - forest.mean()) ** 2)),
        "names": sorted(names),
    }


def summarise(results: list[dict[str, Any]]) -> pd.DataFrame:
    """Pool the folds' results. `shared` counts a list's rules that the other forest's list has too."""
    folds = pd.DataFrame(results)
    folds["names"] = folds["names"].map(set)
    folds["shared"] = folds.groupby(["n_quantiles", "method", "fold"])["names"].transform(
        lambda lists: len(set.intersection(*lists))
    )
    groups = folds.assign(rules=folds["names"].map(len)).groupby(KEYS, sort=False)
    sums = groups[["rows", "squared_error", "squared_gap", "forest_error", "forest_spread"]].sum()
    return pd.DataFrame(
        {
            "rmse": np.sqrt(sums["squared_error"] / sums["rows"]),
            "forest_rmse": np.sqrt(sums["forest_error"] / sums["rows"]),
            "fidelity": 1 - sums["squared_gap"] / sums["forest_spread"],
            "rules": groups["rules"].mean(),
            "stability": groups["names"].agg(lambda lists: stability(list(lists))),
            "shared": groups["shared"].mean().astype(float),
        }
    ).reset_index()
