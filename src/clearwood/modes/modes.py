"""A set of linear decision modes, and the routing of images to them."""

from typing import NamedTuple, Self

import numpy as np

from clearwood.parallel import spans


class Modes(NamedTuple):
    """Mode m scores x as `weights[m] @ x + bias[m]`, times the length of g.

    An image goes to the mode whose unit `direction` is nearest its signature.
    """

    direction: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def take(self, nodes: np.ndarray) -> Self:
        return type(self)(*(values[nodes] for values in self))

    def route(self, signatures: np.ndarray) -> np.ndarray:
        direction = self.direction.astype(float)
        blocks = spans(len(signatures), max(1, 10_000_000 // len(direction)))
        return np.concatenate([np.empty(0, int), *((signatures[rows] @ direction.T).argmax(axis=1) for rows in blocks)])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector to length one; a zero vector stays zero."""
    return vectors / divisors(vectors)[..., None]


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=float))


def divisors(vectors: np.ndarray) -> np.ndarray:
    """Return each vector's length, with 1 for a zero vector."""
    return np.where((length := lengths(vectors)) > 0, length, 1)
