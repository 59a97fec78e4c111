"""How the default method settles near-ties between rules, so that another sample gives the same list."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clearwood.rules.conditions import NONE, Conditions
from clearwood.rules.extraction import by_frequency
from clearwood.rules.fits import NO_RIDGE, fall_in_log_error
from clearwood.rules.stability import nearest_quantiles

FEW_ROWS = 500
RIDGE = 4.0

COUNT_BONUS = 0.04
LENGTH_COST = 0.15

LENGTH_PRICE = 8
SHARE_PRICES = {0.1: 0.9, 0.3: 0.2, 0.5: 2.3, 0.7: 0.0, 0.9: 0.6}
BETWEEN_PRICE = 4.7
LOWER_BOUND_PRICE = 0.05
GOLDEN_RATIO = (1 + 5**0.5) / 2
ERROR_WEIGHT = 26

IMPORTANCE_WEIGHT = 1.5
LEAST_IMPORTANCE = 1e-3

STRONG_LENGTH_PRICE = 0.3
STRONG_GAIN = 0.01
SIGNIFICANCE = 30


class Leaning(NamedTuple):
    """A candidate's merit is its `bonus` plus the `worth` of its gain: the share of the error that it removes.

    Of candidates that part the rows alike, the first is used. A chosen rule may give way to another only if
    `swaps` is set. No rule is taken or kept unless its gain is over `least`.
    """

    candidates: Conditions
    bonus: np.ndarray
    worth: Callable[[np.ndarray], np.ndarray]
    swaps: bool
    least: float = 0
    ridge: float = RIDGE


def leaning_for(paths: Conditions, matrix: np.ndarray, n_quantiles: int) -> Leaning:
    return _toward_common(paths) if len(matrix) <= FEW_ROWS else _toward_cheap(paths, matrix, n_quantiles)


def toward_important(leaning: Leaning, shares: np.ndarray) -> Leaning:
    """Favour rules on columns that explain large `shares`. A whole column's share varies less than one rule's gain."""
    candidates = leaning.candidates
    by_atom = np.log(shares[candidates.atom_columns] + LEAST_IMPORTANCE)
    importance = candidates.look_up(by_atom).sum(axis=1) / candidates.lengths
    return leaning._replace(bonus=leaning.bonus + IMPORTANCE_WEIGHT * importance)


def toward_strong(leaning: Leaning, rows: int) -> Leaning:
    """Go by gain, among rules far beyond luck. The steady `leaning` only parts exact ties.

    A ridge would leave a true rule some error, which an idle rule could then remove.
    """
    bonus = 1e-3 * leaning.bonus - STRONG_LENGTH_PRICE * np.log2(leaning.candidates.lengths)
    least = STRONG_GAIN + SIGNIFICANCE / rows
    return Leaning(leaning.candidates, bonus, np.log, swaps=True, least=least, ridge=NO_RIDGE)


def _toward_common(paths: Conditions) -> Leaning:
    """With few rows a gain is mostly luck, and how often the forest takes a path is the steadier guide."""
    candidates, counts = by_frequency(paths)
    bonus = COUNT_BONUS * np.log(counts) - LENGTH_COST * candidates.lengths
    return Leaning(candidates, bonus, fall_in_log_error, swaps=True)


def _toward_cheap(paths: Conditions, matrix: np.ndarray, n_quantiles: int) -> Leaning:
    """With many rows the forest's counts are noisier than the gains, so fixed prices take their place."""

    def worth(gain: np.ndarray) -> np.ndarray:
        # The log weighs small gains by their ratio. The second term lets a large one pay a high price.
        return np.log(gain) + ERROR_WEIGHT * np.sqrt(fall_in_log_error(gain))

    alone = Conditions(paths.atoms, paths.ids[paths.ids != NONE][:, None])
    candidates = Conditions.of(rule for source in (alone, paths) for rule in by_frequency(source)[0])
    prices = _prices(candidates, matrix, n_quantiles)
    order = np.argsort(prices, kind="stable")
    return Leaning(candidates[order], -prices[order], worth, swaps=False)


def _prices(candidates: Conditions, matrix: np.ndarray, n_quantiles: int) -> np.ndarray:
    """Price each rule by its length and by where its comparisons cut.

    Neighbouring quantiles gain nearly the same, so every second one is dear. Of the rest the median costs most:
    a column's two best cuts lie on either side of it. Nested sets of levels are kept apart by their sizes.
    """
    atoms = candidates.atoms
    place = nearest_quantiles(atoms, matrix, n_quantiles)
    by_share = np.interp((place + 1) / n_quantiles, list(SHARE_PRICES), list(SHARE_PRICES.values()))
    levels = np.array([len(atom.levels) for atom in atoms])
    prices = np.select([levels > 0, place % 2 == 1], [levels * GOLDEN_RATIO % 1, BETWEEN_PRICE], by_share)
    # Some rules gain exactly the same: those on "age" and on its log, or "a and not b" and "b and not a" beside
    # "a" and "b". Small charges part them.
    ties = [1e-4 * atom.column + LOWER_BOUND_PRICE * (atom.test == ">") / (1 + atom.column) for atom in atoms]
    return LENGTH_PRICE * np.log2(candidates.lengths) + candidates.look_up(prices + ties).sum(axis=1)
