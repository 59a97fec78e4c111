"""Clearwood's default: forward selection with swaps."""

import numpy as np

from clearwood.rules.covers import Target, distinct_splits, measure, overlaps
from clearwood.rules.leanings import Leaning

RIDGE = 4.0
MOST_SWAP_ROUNDS = 6


def forward(covers: np.ndarray, leaning: Leaning, goal: np.ndarray, max_rules: int) -> np.ndarray:
    """Choose rules whose ridge fit reproduces `goal`, (rows, outputs). `covers` are those of `leaning`'s candidates.

    Each step takes the rule of highest merit. Then each rule is reconsidered beside the others, until none changes.
    """
    pool = distinct_splits(covers, len(goal))
    covers, bonus = covers[pool], leaning.bonus[pool]
    n, centred = len(goal), goal - goal.mean(axis=0)
    measures = [measure(covers, Target.numbers(output)) for output in centred.T]
    sizes = measures[0].count.astype(float)
    sums = np.hstack([found.mean for found in measures]) * sizes[:, None]
    spread, whole = sizes - sizes**2 / n, float((centred**2).sum())
    shared: dict[int, np.ndarray] = {}

    def best_beside(others: list[int], held: int | None = None) -> int | None:
        for rule in set(others) - shared.keys():
            shared[rule] = overlaps(covers, covers[rule]) - sizes * sizes[rule] / n
        cross = np.reshape([shared[rule] for rule in others], (len(others), len(covers)))
        inverse = np.linalg.inv(cross[:, others] + RIDGE * np.eye(len(others)))
        effects = inverse @ sums[others]
        gain = ((sums - cross.T @ effects) ** 2).sum(axis=1) / (
            spread + RIDGE - (cross * (inverse @ cross)).sum(axis=0)
        )
        # A rule that the others add up to says nothing new, though it would ease the ridge.
        new = spread - (cross * (np.linalg.pinv(cross[:, others]) @ cross)).sum(axis=0) > 1e-6 * spread
        error = whole - (sums[others] * effects).sum()
        needed = np.zeros(len(gain))
        if held is not None:
            needed[np.arange(len(gain)) != held] = leaning.hold * gain[held]
        useful = np.flatnonzero(new & (gain > np.maximum(needed, 1e-4 * whole)))
        if not len(useful):
            return None
        return int(useful[np.argmax(bonus[useful] + leaning.worth(gain[useful] / error))])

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
    return pool[chosen]
