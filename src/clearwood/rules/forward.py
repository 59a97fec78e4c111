"""Clearwood's default: forward selection with swaps, leaning toward short rules that the forest uses often."""

import numpy as np

from clearwood.rules.covers import Target, measure, overlaps

FREQUENCY_WEIGHT = 0.04
LENGTH_WEIGHT = 0.15
FULL_WEIGHT_ROWS = 2_500
RIDGE = 4.0
MOST_SWAP_ROUNDS = 6


def forward(
    covers: np.ndarray, counts: np.ndarray, lengths: np.ndarray, goal: np.ndarray, max_rules: int
) -> np.ndarray:
    """Choose rules whose ridge fit reproduces `goal`, (rows, outputs).

    Each step takes the rule with the least log error, less a bonus for its log count in the forest and plus a
    cost per atom. Those terms settle near-ties the same way in every sample, which is what keeps lists steady.
    As with any prior, many rows outweigh them.
    """
    n, centred = len(goal), goal - goal.mean(axis=0)
    measures = [measure(covers, Target.numbers(output)) for output in centred.T]
    sizes = measures[0].count.astype(float)
    sums = np.hstack([found.mean for found in measures]) * sizes[:, None]
    spread, whole = sizes - sizes**2 / n, float((centred**2).sum())
    prior = (FREQUENCY_WEIGHT * np.log(counts) - LENGTH_WEIGHT * lengths) * min(1, FULL_WEIGHT_ROWS / n)
    shared: dict[int, np.ndarray] = {}

    def best_beside(others: list[int]) -> int | None:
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
        useful = np.flatnonzero(new & (gain > 1e-4 * whole))
        if not len(useful):
            return None
        return int(useful[np.argmax(prior[useful] - np.log(np.maximum(error - gain[useful], 1e-9 * whole)))])

    chosen: list[int] = []
    while len(chosen) < max_rules and (rule := best_beside(chosen)) is not None:
        chosen.append(rule)
    for _ in range(MOST_SWAP_ROUNDS):
        before = chosen.copy()
        for _ in before:
            if (rule := best_beside(chosen := chosen[1:])) is not None:
                chosen.append(rule)
        if chosen == before:
            break
    return np.array(chosen, int)
