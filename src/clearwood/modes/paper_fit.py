"""Equations 5 and 6 of Zhang, Yang, Ma and Wu: the mode of a set of images."""

from typing import Any

import numpy as np

from clearwood.jit import vector_kernel

SPARSITY = 1e-6


def fit_mode(x: np.ndarray, y: np.ndarray, g_sum: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the weights and bias for images whose unit gradients add up to `g_sum`.

    The paper names no solver for the binary selection. This one starts from all filters, and flips the best
    single one until no flip helps.
    """
    direction, mean, level, terms, slope = _centre(x, y, g_sum)
    wide = len(x) < 32
    weights = direction * _flip(terms if wide else terms.T @ terms, not wide, slope, SPARSITY * len(x) ** 1.5)
    return weights, float(level - weights @ mean)


@vector_kernel
def _centre(x: np.ndarray, y: np.ndarray, g_sum: np.ndarray) -> tuple[Any, ...]:
    """Return the unit direction, the means of x and y, the centred terms, and their products with the residual."""
    images, filters = x.shape
    direction = np.empty(filters)
    mean = np.zeros(filters)
    slope = np.zeros(filters)
    terms = np.empty(x.shape)
    level = length = 0.0
    for row in range(images):
        level += y[row] / images
        for d in range(filters):
            mean[d] += x[row, d]
    for d in range(filters):
        length += g_sum[d] ** 2
    for d in range(filters):
        direction[d], mean[d] = g_sum[d] / max(np.sqrt(length), 1e-300), mean[d] / images
    for row in range(images):
        residual = level - y[row]
        for d in range(filters):
            terms[row, d] = (x[row, d] - mean[d]) * direction[d]
            residual += terms[row, d]
        for d in range(filters):
            slope[d] += residual * terms[row, d]
    return direction, mean, level, terms, slope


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
