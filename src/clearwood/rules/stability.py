"""Compare lists of rules that were learnt on different rows or from different forests."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from clearwood.rules.conditions import Atom, Conditions
from clearwood.trees.columns import Columns


def identities(conditions: Conditions, columns: Columns, frame: pd.DataFrame, n_quantiles: int) -> set[str]:
    """Name each rule so that it keeps its name from fold to fold.

    A threshold is named by the nearest quantile of the whole table, `frame`. A rule of one comparison and its
    opposite part the rows alike, and share a name.
    """
    matrix = columns.encode(frame)

    def name(atom: Atom, alone: bool) -> str:
        if levels := columns.levels[atom.column]:
            inside = sorted(levels[level] for level in atom.levels)
            return repr((atom.column, min(inside, sorted(set(levels) - set(inside))) if alone else inside))
        quantiles = np.nanquantile(matrix[:, atom.column], np.arange(1, n_quantiles) / n_quantiles)
        return repr((atom.column, alone or atom.test, int(np.abs(quantiles - atom.threshold).argmin())))

    return {" & ".join(sorted(name(atom, len(condition) == 1) for atom in condition)) for condition in conditions}


def stability(lists: Sequence[set[str]]) -> float:
    """Return the mean Dice overlap of every two lists."""
    return float(
        np.mean([2 * len(a & b) / (len(a) + len(b)) if a or b else 1 for a, b in itertools.combinations(lists, 2)])
    )
