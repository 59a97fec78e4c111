"""Clearwood's default: forward selection with swaps."""

import numpy as np

from clearwood.rules.covers import Target, distinct_splits, measure, overlaps
from clearwood.rules.leanings import FEW_ROWS, NO_RIDGE, Leaning, toward_strong

MOST_SWAP_ROUNDS = 6

CLIFF = 4
LUCK = 1.5
MOST_RMSE_RATIO = 1.25


class Fits:
    """Ridge fits of `goal`, (rows, outputs), on any few of the `covers`."""

    def __init__(self, covers: np.ndarray, goal: np.ndarray) -> None:
        centred = goal - goal.mean(axis=0)
        measures = [measure(covers, Target.numbers(output)) for output in centred.T]
        self.covers, self.rows, self.whole = covers, len(goal), float((centred**2).sum())
        self.sizes = measures[0].count.astype(float)
        self.sums = np.hstack([found.mean for found in measures]) * self.sizes[:, None]
        self._shared: dict[int, np.ndarray] = {}

    def beside(self, rules: list[int], ridge: float = NO_RIDGE) -> tuple[np.ndarray, float]:
        """Return the squared error that each candidate would remove beside `rules`, and the error that they leave."""
        sizes, sums = self.sizes, self.sums
        for rule in set(rules) - self._shared.keys():
            self._shared[rule] = overlaps(self.covers, self.covers[rule]) - sizes * sizes[rule] / self.rows
        cross = np.reshape([self._shared[rule] for rule in rules], (len(rules), len(sizes)))
        spread = sizes - sizes**2 / self.rows
        inverse = np.linalg.inv(cross[:, rules] + ridge * np.eye(len(rules)))
        effects = inverse @ sums[rules]
        left = spread + ridge - (cross * (inverse @ cross)).sum(axis=0)
        # A rule that the others add up to says nothing new, though it would ease the ridge.
        new = spread - (cross * (np.linalg.pinv(cross[:, rules]) @ cross)).sum(axis=0) > 1e-6 * spread
        return new * ((sums - cross.T @ effects) ** 2).sum(axis=1) / left, self.whole - (sums[rules] * effects).sum()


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
    steady = search(fits, leaning, max_rules)
    if len(observed) <= FEW_ROWS:
        return pool[steady]
    fits = fits if smoothed is None else Fits(covers, observed)
    strong = search(fits, toward_strong(leaning, len(observed)), max_rules)
    return pool[strong if strong and _is_plainly_better(fits, strong, steady) else steady]


def search(fits: Fits, leaning: Leaning, max_rules: int) -> list[int]:
    """Take the rule of highest merit at each step. Then reconsider each beside the others, until none changes."""

    def best_beside(others: list[int], held: int | None = None) -> int | None:
        gain, error = fits.beside(others, leaning.ridge)
        needed = np.full(len(gain), max(leaning.least * error, 1e-4 * fits.whole))
        if held is not None:
            rivals = np.arange(len(gain)) != held
            needed[rivals] = np.maximum(needed[rivals], leaning.hold * gain[held])
        useful = np.flatnonzero(gain > needed)
        if not len(useful):
            return None
        return int(useful[np.argmax(leaning.bonus[useful] + leaning.worth(gain[useful] / error))])

    chosen: list[int] = []
    while len(chosen) < max_rules and (rule := best_beside(chosen)) is not None:
        chosen.append(rule)
    for _ in range(MOST_SWAP_ROUNDS):
        before = chosen.copy()
        for held in before:
            if (rule := best_beside(chosen := chosen[1:], held)) is not None:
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
