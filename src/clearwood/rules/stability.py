"""Compare lists of rules that were learnt on different rows or from different forests."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from clearwood.rules.conditions import Atom, Conditions
from clearwood.trees.columns import Columns


def nearest_quantiles(atoms: Sequence[Atom], matrix: np.ndarray, n_quantiles: int) -> np.ndarray:
    """Return which quantile of its column, counted from 0, lies nearest each atom's threshold."""
    shares = np.arange(1, n_quantiles) / n_quantiles
    quantiles = {column: np.nanquantile(matrix[:, column], shares) for column in {atom.column for atom in atoms}}
    return np.array([np.abs(quantiles[atom.column] - atom.threshold).argmin() for atom in atoms], int)


def identities(conditions: Conditions, columns: Columns, frame: pd.DataFrame, n_quantiles: int) -> set[str]:
    """Name each rule so that it keeps its name from fold to fold.

    A threshold is named by the nearest quantile of the whole table, `frame`. A rule of one comparison and its
    opposite part the rows alike, and share a name.
    """
    used = Conditions.of(conditions).atoms
    places = dict(zip(used, nearest_quantiles(used, columns.encode(frame), n_quantiles).tolist(), strict=True))

    def name(atom: Atom, alone: bool) -> str:
        if levels := columns.levels[atom.column]:
            inside = sorted(levels[level] for level in atom.levels)
            return repr((atom.column, min(inside, sorted(set(levels) - set(inside))) if alone else inside))
        return repr((atom.column, alone or atom.test, places[atom]))

    return {" & ".join(sorted(name(atom, len(condition) == 1) for atom in condition)) for condition in conditions}


def stability(lists: Sequence[set[str]]) -> float:
    """Return the mean Dice overlap of every two lists."""
    return float(
        np.mean([2 * len(a & b) / (len(a) + len(b)) if a or b else 1 for a, b in itertools.combinations(lists, 2)])
    )
