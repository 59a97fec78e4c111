"""The weighted, whitened system A = sqrt(W) L of one tree, and the sparse products on it."""

from typing import NamedTuple

import numpy as np

from clearwood.jit import inner_kernel, kernel, prefetch, vector_kernel

FITS_IN_CACHE = 500
SOLVE_TOLERANCE = 1e-5
SOLVE_STEPS = 200


class Sparse(NamedTuple):
    """A square matrix by columns. Unsigned indices spare numba its test for negative ones."""

    start: np.ndarray
    row: np.ndarray
    value: np.ndarray


@kernel
def weigh(whitener: Sparse, counts: np.ndarray) -> Sparse:
    """Scale each row by the root of its count in the resample, and drop the undrawn ones."""
    scale = np.sqrt(counts.astype(np.float64))
    start = np.zeros_like(whitener.start)
    row = np.empty(len(whitener.row) + 1, np.uint32)
    value = np.empty(len(row))
    filled = 0
    for column in range(len(counts)):
        for entry in range(whitener.start[column], whitener.start[column + 1]):
            i = whitener.row[entry]
            row[filled], value[filled] = i, whitener.value[entry] * scale[i]
            filled += counts[i] > 0
        start[column + 1] = filled
    return Sparse(start, row, value)


@inner_kernel
def add_column(system: Sparse, column: int, weight: float, vector: np.ndarray) -> None:
    for entry in range(system.start[column], system.start[column + 1]):
        vector[system.row[entry]] += weight * system.value[entry]


@inner_kernel
def absorb_column(system: Sparse, column: int, vector: np.ndarray) -> float:
    """Add a column to `vector`, and return the rise in its squared length."""
    rise = 0.0
    for entry in range(system.start[column], system.start[column + 1]):
        i, value = system.row[entry], system.value[entry]
        rise += value * (2 * vector[i] + value)
        vector[i] += value
    return rise


@inner_kernel
def dot_column(system: Sparse, column: int, vector: np.ndarray) -> float:
    total = 0.0
    for entry in range(system.start[column], system.start[column + 1]):
        total += system.value[entry] * vector[system.row[entry]]
    return total


@inner_kernel
def look_ahead(system: Sparse, columns: np.ndarray, place: int, vector: np.ndarray) -> None:
    """Start loading what the next columns will touch. A large node's rows lie all over memory."""
    if place + 24 < len(columns) > FITS_IN_CACHE:
        prefetch(system.start, np.uint32(columns[place + 24]))
        first = system.start[np.uint32(columns[place + 12])]
        prefetch(system.row, first)
        prefetch(system.value, first)
        prefetch(system.value, first + np.uint32(8))
        column = np.uint32(columns[place + 4])
        for entry in range(system.start[column], system.start[column + 1]):
            prefetch(vector, system.row[entry])


@inner_kernel
def clear_columns(system: Sparse, columns: np.ndarray, vector: np.ndarray) -> None:
    """Zero `vector`, which holds a sum of these columns."""
    if 50 * len(columns) > len(vector):
        vector[:] = 0.0
        return
    for column in columns:
        for entry in range(system.start[column], system.start[column + 1]):
            vector[system.row[entry]] = 0.0


@vector_kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def solve_leaves(system: Sparse, residual: np.ndarray, leaf: np.ndarray, value: np.ndarray) -> None:
    """Move the leaves' `value` to their joint least-squares fit, by preconditioned conjugate gradients.

    `residual` is the whitened residual at the given values, and `leaf` is each row's node.
    """
    diagonal, gradient = np.full(len(value), 1e-300), np.zeros(len(value))
    for j in range(len(leaf)):
        gradient[leaf[j]] += dot_column(system, j, residual)
        for entry in range(system.start[j], system.start[j + 1]):
            diagonal[leaf[j]] += system.value[entry] ** 2
    enough = SOLVE_TOLERANCE**2 * dot(residual, residual)
    direction, curved, image = np.zeros(len(value)), np.empty(len(value)), np.empty(len(leaf))
    previous = 1.0
    for _ in range(SOLVE_STEPS):
        size = 0.0
        for node in range(len(value)):
            size += gradient[node] ** 2 / diagonal[node]
        if size <= enough:
            break
        for node in range(len(value)):
            direction[node] = gradient[node] / diagonal[node] + size / previous * direction[node]
            curved[node] = 0.0
        image[:] = 0.0
        for j in range(len(leaf)):
            add_column(system, j, direction[leaf[j]], image)
        for j in range(len(leaf)):
            curved[leaf[j]] += dot_column(system, j, image)
        step = size / max(dot(image, image), 1e-300)
        for node in range(len(value)):
            value[node] += step * direction[node]
            gradient[node] -= step * curved[node]
        previous = size
