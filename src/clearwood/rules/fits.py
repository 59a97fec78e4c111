"""What any rule would gain beside a few others, worked out from the overlaps of their covers."""

import numpy as np

from clearwood.rules.covers import Target, measure, overlaps

NO_RIDGE = 1e-6


class Fits:
    """Ridge fits of `goal`, (rows, outputs), on any few of the `covers`."""

    def __init__(self, covers: np.ndarray, goal: np.ndarray) -> None:
        centred = goal - goal[0]  # The mean of huge values is too coarse to centre them.
        centred -= centred.mean(axis=0)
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


def fall_in_log_error(gain: np.ndarray) -> np.ndarray:
    """`gain` is the share of the error that a rule removes."""
    return -np.log(np.maximum(1 - gain, 1e-9))
