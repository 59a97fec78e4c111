"""How much of the response each column explains, beside all the others."""

import numpy as np

from clearwood.rules.conditions import Conditions
from clearwood.rules.covers import all_overlaps
from clearwood.rules.fits import Fits

RIDGE_PER_ROW = 0.02
MOST_CUTS = 20


def column_shares(fits: Fits, candidates: Conditions, allowed: np.ndarray) -> np.ndarray:
    """Fit one ridge on the `allowed` single comparisons. Return each column's part of it, as a share of the variance.

    A forest that may cut anywhere offers thousands of near copies, so a column keeps at most MOST_CUTS of its
    comparisons, spread evenly by the rows that they cover.
    """
    columns, usable = candidates.look_up(candidates.atom_columns)[:, 0], allowed & (candidates.lengths == 1)
    by_size = np.flatnonzero(usable)[np.argsort(fits.sizes[usable], kind="stable")]
    kept = np.zeros(len(columns), bool)
    for column in np.unique(columns[usable]):
        cuts = by_size[columns[by_size] == column]
        kept[cuts[:: -(-len(cuts) // MOST_CUTS)]] = True
    sizes, owners = fits.sizes[kept], columns[kept]
    cross = all_overlaps(fits.covers[kept]) - np.outer(sizes, sizes) / fits.rows
    effects = np.linalg.solve(cross + RIDGE_PER_ROW * fits.rows * np.eye(len(sizes)), fits.sums[kept])
    parts = effects * ((cross * (owners[:, None] == owners)) @ effects)
    return np.bincount(owners, parts.sum(axis=1), max(candidates.atom_columns) + 1) / fits.whole
