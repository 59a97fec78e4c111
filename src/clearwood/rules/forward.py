"""Clearwood's default: forward selection that leans toward a steady list."""

import numpy as np

from clearwood.rules.covers import distinct_splits
from clearwood.rules.fits import Fits
from clearwood.rules.importance import column_shares
from clearwood.rules.leanings import FEW_ROWS, Leaning, toward_important, toward_strong
from clearwood.rules.screening import screen

MOST_SWAP_ROUNDS = 6

CLIFF = 6
LUCK = 1.5
MOST_RMSE_RATIO = 1.25


def forward(
    covers: np.ndarray, leaning: Leaning, observed: np.ndarray, smoothed: np.ndarray | None, max_rules: int
) -> np.ndarray:
    """Choose among `leaning`'s candidates, whose `covers` these are, for a response of (rows, outputs).

    The leaning gives up some accuracy for a steady list. Where rows are enough to tell, a second search, by
    gain alone, checks how much.
    """
    pool = distinct_splits(covers, len(observed))
    covers, leaning = covers[pool], leaning._replace(candidates=leaning.candidates[pool], bonus=leaning.bonus[pool])
    fits = Fits(covers, observed if smoothed is None else smoothed)
    allowed = screen(covers, leaning.candidates, observed, max_rules)
    if len(observed) <= FEW_ROWS or not allowed.any():
        return pool[search(fits, leaning, allowed, max_rules)]
    shares = column_shares(fits, leaning.candidates, allowed)
    steady = search(fits, toward_important(leaning, shares), allowed, max_rules)
    fits = fits if smoothed is None else Fits(covers, observed)
    strong = search(fits, toward_strong(leaning, len(observed)), allowed, max_rules)
    return pool[strong if strong and _is_plainly_better(fits, strong, steady) else steady]


def search(fits: Fits, leaning: Leaning, allowed: np.ndarray, max_rules: int) -> list[int]:
    """Take the `allowed` rule of most merit at each step. Then reconsider each beside the rest, until none changes."""

    def best_beside(others: list[int], offered: np.ndarray) -> int | None:
        gain, error = fits.beside(others, leaning.ridge)
        useful = np.flatnonzero(offered & (gain > max(leaning.least * error, 1e-4 * fits.whole)))
        if not len(useful):
            return None
        return int(useful[np.argmax(leaning.bonus[useful] + leaning.worth(gain[useful] / error))])

    chosen: list[int] = []
    while len(chosen) < max_rules and (rule := best_beside(chosen, allowed)) is not None:
        chosen.append(rule)
    for _ in range(MOST_SWAP_ROUNDS):
        before = chosen.copy()
        for held in before:
            offered = allowed if leaning.swaps else np.arange(len(allowed)) == held
            if (rule := best_beside(chosen := chosen[1:], offered)) is not None:
                chosen.append(rule)
        if chosen == before:
            break
    return chosen


def _is_plainly_better(fits: Fits, strong: list[int], steady: list[int]) -> bool:
    """Whether `strong` fits far better than `steady`, or fits as well and looks like the whole truth.

    Gains on a smooth response tail off. Where a few rules made it, the weakest stands well above every rule left.
    """
    error, steady_error = (max(fits.beside(rules)[1], 1e-6 * fits.whole) for rules in (strong, steady))
    weakest = min(fits.beside([other for other in strong if other != rule])[0][rule] for rule in strong)
    # Schwarz's charge for each further rule, raised because it was picked from thousands.
    luck = (len(steady) - len(strong)) * LUCK * np.log(fits.rows) * error / fits.rows
    whole_truth = weakest > CLIFF * fits.beside(strong)[0].max() and error - luck < steady_error
    return whole_truth or steady_error > MOST_RMSE_RATIO**2 * error
