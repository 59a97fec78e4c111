"""Equations 5 and 6 of Zhang, Yang, Ma and Wu: the mode of a set of images."""

import numpy as np

from clearwood.jit import vector_kernel
from clearwood.modes.modes import unit

SPARSITY = 1e-6


def fit_mode(x: np.ndarray, y: np.ndarray, g_sum: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the weights and bias for images whose unit gradients add up to `g_sum`.

    The paper names no solver for the binary selection. This one starts from all filters, and flips the best
    single one until no flip helps.
    """
    direction, mean = unit(g_sum), x.mean(axis=0)
    terms = (x - mean) * direction
    residual = terms.sum(axis=1) - (y - y.mean())
    wide = len(x) < 32
    kept = _flip(terms if wide else terms.T @ terms, not wide, residual @ terms, SPARSITY * len(x) ** 1.5)
    weights = direction * kept
    return weights, float(y.mean() - weights @ mean)


@vector_kernel
def _flip(table: np.ndarray, is_gram: bool, slope: np.ndarray, penalty: float) -> np.ndarray:
    """`table` holds the centred terms or their Gram matrix, and `slope` their products with the residual."""
    filters = len(slope)
    own = np.zeros(filters)
    for row in range(len(table)):
        if is_gram:
            own[row] = table[row, row]
        else:
            for d in range(filters):
                own[d] += table[row, d] ** 2
    # A filter that does not vary only costs its penalty. `step` is what a flip would add to the selection.
    step = np.where(own > 0, -1.0, 1.0)
    while True:
        best, least = -1, -1e-9 * penalty
        for d in range(filters):
            change = own[d] + step[d] * (2 * slope[d] + penalty)
            if change < least:
                best, least = d, change
        if best < 0:
            return step < 0
        for row in range(best, best + 1) if is_gram else range(len(table)):
            factor = step[best] if is_gram else step[best] * table[row, best]
            for d in range(filters):
                slope[d] += factor * table[row, d]
        step[best] = -step[best]
