"""Equations 8 to 10 of Zhang, Yang, Ma and Wu: what a merge does to the likelihood of the positives."""

import numpy as np

from clearwood.jit import kernel, vector_kernel
from clearwood.modes.modes import unit

BETA = 1.0


class Likelihood:
    """The root's children, held in slots, with every image's three best ones: a merge removes at most two.

    `g` has unit rows, and `y` is in the same units. Negatives count in the normaliser, as in Equation 9.
    """

    def __init__(
        self, x: np.ndarray, g: np.ndarray, y: np.ndarray, positive: np.ndarray, precision: type[np.floating]
    ) -> None:
        self.x, self.g, self.positive = x, g.astype(precision), positive
        self.gamma = 1 / y[positive].mean()
        self.weights = g[positive].copy()
        self.bias = y[positive] - (self.weights * x[positive]).sum(axis=1)
        self.cosine = self.g @ self.g[positive].T
        self.best = np.zeros((len(x), 3), int)
        self.cosines = np.zeros((len(x), 3))
        self.scores = np.zeros((len(x), 3))
        self._rank(np.arange(len(x)))

    def gains(self, pairs: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
        """Return the change in log E for each pair of slots, were it replaced by the given mode."""
        cosine = unit(weights).astype(self.g.dtype) @ self.g.T
        return BETA + _gains(
            pairs, cosine, weights, bias, self.x, self.positive, self.gamma, self.best, self.cosines, self.scores
        )

    def merge(self, a: int, b: int, weights: np.ndarray, bias: float) -> None:
        """Put the merged mode in slot `a`, and close slot `b`."""
        self.weights[a], self.bias[a] = weights, bias
        cosine = self.g @ unit(weights).astype(self.g.dtype)
        self.cosine[:, a], self.cosine[:, b] = cosine, -np.inf
        self._rank(np.flatnonzero(((self.best == a) | (self.best == b)).any(axis=1) | (cosine > self.cosines[:, 2])))

    def _rank(self, images: np.ndarray) -> None:
        _rank(images, self.cosine, self.x, self.weights, self.bias, self.best, self.cosines, self.scores)


@vector_kernel
def _score(weights: np.ndarray, bias: float, x: np.ndarray) -> float:
    for d in range(len(x)):
        bias += weights[d] * x[d]
    return bias


@kernel
def _rank(
    images: np.ndarray,
    cosine: np.ndarray,
    x: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    best: np.ndarray,
    cosines: np.ndarray,
    scores: np.ndarray,
) -> None:
    for image in images:
        slots, values = best[image], cosines[image]
        slots[:], values[:] = -1, -np.inf
        for slot, value in enumerate(cosine[image]):
            if value > values[2]:
                place = 2
                while place and value > values[place - 1]:
                    slots[place], values[place] = slots[place - 1], values[place - 1]
                    place -= 1
                slots[place], values[place] = slot, value
        for place in range(3):
            scores[image, place] = _score(weights[slots[place]], bias[slots[place]], x[image])


@kernel
def _gains(
    pairs: np.ndarray,
    cosine: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    x: np.ndarray,
    positive: np.ndarray,
    gamma: float,
    best: np.ndarray,
    cosines: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    peak = gamma * scores[:, 0].max()
    terms = np.exp(gamma * scores[:, 0] - peak)
    whole, count = terms.sum(), np.count_nonzero(positive)
    gains = np.empty(len(pairs))
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        rise = normaliser = 0.0
        for image in range(len(x)):
            place = 0
            while best[image, place] == a or best[image, place] == b:
                place += 1
            if cosine[pair, image] > cosines[image, place]:
                score = _score(weights[pair], bias[pair], x[image])
            elif place:
                score = scores[image, place]
            else:
                normaliser += terms[image]
                continue
            rise += positive[image] * (score - scores[image, 0])
            normaliser += np.exp(min(gamma * score - peak, 600.0))
        gains[pair] = gamma * rise - count * np.log(max(normaliser, 1e-300) / whole)
    return gains
