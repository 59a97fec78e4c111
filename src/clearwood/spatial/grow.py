"""Grow trees whose splits minimise the generalised least-squares cost, with no solve per cut.

With A the weighted whitening operator and e_1, e_2, ... an orthonormal basis of the whitened leaf
indicators, giving the rows z a leaf of their own lowers the cost by

    (z'u)^2 / (|Az|^2 - |P'z|^2),   u = A'(residual),   P = A'[e_1, e_2, ...]

Each term is updated from one column of A as a sweep moves along a sorted predictor. The exact search adds
a column to P at every split, by Gram-Schmidt, so it is cubic in the number of leaves. The local search
keeps one column, the node's own indicator, and fits the leaves jointly only at the end.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from clearwood.jit import kernel, prefetch, vector_kernel
from clearwood.parallel import thread_map
from clearwood.spatial.whitened import (
    Sparse,
    absorb_column,
    add_column,
    clear_columns,
    dot,
    dot_column,
    look_ahead,
    solve_leaves,
    weigh,
)
from clearwood.trees.assemble import Trees, assemble
from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.sampling import draw_features, new_stream
from clearwood.trees.skeleton import DEPTH, LEFT, START, STOP, Cut, Limits, most_nodes, no_cut, split, start_node
from clearwood.trees.sorting import sort_rows

TIE = 1e-13
"""Gains within this share of the root's cost are tied, and the first of them wins."""
MOST_SWEPT = 16_384
PATCH = 128
COLLINEAR = 1e-9


class State(NamedTuple):
    """What a sweep reads, and its scratch space; `image` is all zero between uses."""

    system: Sparse
    drawn: np.ndarray
    u: np.ndarray
    image: np.ndarray
    moved: np.ndarray


def grow_gls(
    cuts: Cuts,
    y: np.ndarray,
    whitener: csc_array,
    counts: Callable[[int], np.ndarray],
    limits: Limits,
    seeds: np.ndarray,
    exact: bool,
    n_jobs: int | None = None,
) -> NodeTable:
    """Grow one tree per seed. `counts(seed)` says how often that tree drew each whitened row."""
    operator = Sparse(whitener.indptr.astype(np.uint32), whitener.indices.astype(np.uint32), whitener.data)

    def grow(seed: int) -> Trees:
        weights = counts(seed)
        nodes, values = _grow(cuts.codes, cuts.missing, y, weigh(operator, weights), weights > 0, limits, seed, exact)
        return Trees(nodes, values, np.array([len(nodes)]))

    return assemble(thread_map(grow, seeds.tolist(), n_jobs, "Growing trees"), cuts)


@kernel
def _grow(
    codes: np.ndarray,
    missing: np.ndarray,
    y: np.ndarray,
    system: Sparse,
    drawn: np.ndarray,
    limits: Limits,
    seed: int,
    exact: bool,
) -> tuple[np.ndarray, np.ndarray]:
    n, stream = len(y), new_stream(~seed)
    order, pool = np.arange(n).astype(np.uint32), np.arange(len(codes))
    work = np.empty((3, max(n + 1, 257)), np.int64)
    nodes = np.empty((most_nodes(n, limits), 8), np.int32)
    start_node(nodes[0], 0, n, 0)
    values = np.zeros(len(nodes))
    state = State(system, drawn, np.empty(n), np.zeros(n), np.empty(n))
    residual = np.zeros(n)
    for row in range(n):
        add_column(system, row, y[row], residual)

    room = min(n, 16 + 3 * n // limits.node_size) if exact else 1
    basis, triangle, fitted = np.empty((n, room)), np.zeros((room, room)), np.empty(room)
    width, made, tie = 1, 1, TIE * dot(residual, residual)
    waiting = np.zeros(len(nodes), np.int64)
    first, last = 0, 1
    while first < last:
        # The exact search goes breadth first, as the method prescribes. Depth first suits the cache.
        node = waiting[first if exact else last - 1]
        first, last = first + exact, last - (not exact)
        rows = order[nodes[node, START] : nodes[node, STOP]]
        swept = rows if exact or len(rows) <= MOST_SWEPT else _patches(rows)
        if node == 0 or not exact:
            triangle[0, 0], shift = _centre(state, swept, residual, basis)
            fitted[0] = shift * triangle[0, 0]

        best = no_cut()
        for feature in draw_features(pool, limits.max_features, stream):
            keys = sort_rows(swept, codes[feature], missing[feature], work)
            best = _sweep(best, feature, keys, missing[feature], state, basis, width, tie)
        if best.feature < 0:
            continue
        if len(swept) < len(rows):
            best = _for_all_rows(best, rows, codes[best.feature], missing[best.feature])
            triangle[0, 0], shift = _centre(state, rows, residual, basis)
        split(nodes, node, made, best, codes[best.feature], missing[best.feature], order, work[0])
        for child in (made, made + 1):
            values[child] = values[node]
            if nodes[child, STOP] - nodes[child, START] > limits.node_size and nodes[child, DEPTH] < limits.max_depth:
                waiting[last] = child
                last += 1

        left = order[nodes[made, START] : nodes[made, STOP]]
        length, share = _measure(state, left, basis, width)
        if exact:
            if width == len(fitted):
                basis, triangle, fitted = _widen(basis, triangle, fitted)
            for k in range(width):
                triangle[width, k] = state.moved[k]
            triangle[width, width], fitted[width] = length, share
            for other in waiting[first:last]:
                _extend(state, order[nodes[other, START] : nodes[other, STOP]], basis, width, length, share)
            width += 1
        else:
            step = share / length
            common = step * state.moved[0] / triangle[0, 0] - shift
            values[made] += step - common
            values[made + 1] -= common
            for place, row in enumerate(rows):
                look_ahead(system, rows, place, residual)
                add_column(system, row, common - step * (place < len(left)), residual)
        clear_columns(system, left, state.image)
        made += 2

    nodes, values = nodes[:made].copy(), values[:made].copy()
    if exact:
        _back_substitute(nodes, values, triangle, fitted[:width])
    else:
        leaf = np.empty(n, np.uint32)
        for node in range(made):
            if nodes[node, LEFT] < 0:
                for row in order[nodes[node, START] : nodes[node, STOP]]:
                    leaf[row] = node
        solve_leaves(system, residual, leaf, values)
    return nodes, values


@kernel
def _patches(rows: np.ndarray) -> np.ndarray:
    """Sample a huge node, in runs of rows that are neighbours in space. That is plenty to place one cut."""
    count = MOST_SWEPT // PATCH
    sample = np.empty(MOST_SWEPT, rows.dtype)
    for place in range(MOST_SWEPT):
        sample[place] = rows[place // PATCH * (len(rows) // count) + place % PATCH]
    return sample


@kernel
def _for_all_rows(cut: Cut, rows: np.ndarray, codes: np.ndarray, missing: int) -> Cut:
    """Close the gaps that a cut found on a sample leaves: between its codes, and about missing values."""
    below = missing - 1 if cut.above == missing else cut.below
    side = cut.missing_left
    for row in rows:
        side = max(side, 0) if codes[row] == missing else side
    return Cut(cut.gain, cut.feature, below, below + 1, side)


@kernel
def _centre(state: State, rows: np.ndarray, residual: np.ndarray, basis: np.ndarray) -> tuple[float, float]:
    """Set u as if the node's own value were refitted, and make its indicator the first basis vector.

    Returns the indicator's whitened length, and the change in the value that is still to be made.
    """
    system, _, u, image, _ = state
    for place, row in enumerate(rows):
        look_ahead(system, rows, place, image)
        add_column(system, row, 1.0, image)
    squared = total = 0.0
    for place, row in enumerate(rows):
        look_ahead(system, rows, place, residual)
        u[row], basis[row, 0] = dot_column(system, row, residual), dot_column(system, row, image)
        total += u[row]
        squared += basis[row, 0]
    clear_columns(system, rows, image)
    length = np.sqrt(max(squared, 1e-300))
    shift = total / length**2
    for row in rows:
        u[row] -= shift * basis[row, 0]
        basis[row, 0] /= length
    return length, shift


@vector_kernel
def _sweep(
    best: Cut, feature: int, keys: np.ndarray, missing: int, state: State, basis: np.ndarray, width: int, tie: float
) -> Cut:
    """Try every cut of one sorted predictor, with its missing rows on each side; return the best so far."""
    system, drawn, u, image, moved = state
    count = present = len(keys)
    while present and keys[present - 1] >> 32 == missing:
        present -= 1
    if keys[0] >> 32 == keys[-1] >> 32:
        return best
    all_drawn = 0
    for key in keys:
        all_drawn += drawn[np.uint32(key)]
    for side in range(1 + (present < count)):
        moved[:width] = 0.0
        total = squared = 0.0
        left_drawn = 0
        for place in range(side * (present - count), present if side else count):
            row = np.uint32(keys[place])
            look_ahead(system, keys, place, image)
            later = np.uint32(keys[min(place + 8, count - 1)])
            prefetch(u, later)
            prefetch(basis, later * basis.shape[1])
            squared += absorb_column(system, row, image)
            explained = 0.0
            for k in range(np.uint64(width)):
                moved[k] += basis[row, k]
                explained += moved[k] ** 2
            total += u[row]
            left_drawn += drawn[row]
            if place < 0 or not 0 < left_drawn < all_drawn or (place + 1 == present and side):
                continue
            below, above = keys[place] >> 32, keys[place + 1] >> 32
            if below != above and squared - explained > COLLINEAR * squared:
                gain = total**2 / (squared - explained)
                if gain > best.gain + tie:
                    best = Cut(gain, feature, below, above, side if present < count else -1)
        clear_columns(system, keys.view(np.uint32)[::2], image)
    return best


@vector_kernel
def _measure(state: State, rows: np.ndarray, basis: np.ndarray, width: int) -> tuple[float, float]:
    """Leave Az in `image` and P'z in `moved`. Return the length of Az's new part, and the residual along it."""
    system, _, u, image, moved = state
    moved[:width] = 0.0
    total = squared = 0.0
    for place, row in enumerate(rows):
        look_ahead(system, rows, place, image)
        squared += absorb_column(system, row, image)
        total += u[row]
        for k in range(np.uint64(width)):
            moved[k] += basis[row, k]
    length = np.sqrt(squared - dot(moved[:width], moved[:width]))
    return length, total / length


@vector_kernel
def _extend(state: State, rows: np.ndarray, basis: np.ndarray, width: int, length: float, share: float) -> None:
    """Give these rows their entry of the new basis vector, and take its share out of their u."""
    system, _, u, image, moved = state
    for row in rows:
        entry = dot_column(system, row, image)
        for k in range(np.uint64(width)):
            entry -= basis[row, k] * moved[k]
        basis[row, width] = entry / length
        u[row] -= share * entry / length


@kernel
def _widen(basis: np.ndarray, triangle: np.ndarray, fitted: np.ndarray) -> tuple[np.ndarray, ...]:
    room = 2 * len(fitted)
    wider = np.empty((len(basis), room)), np.zeros((room, room)), np.empty(room)
    for k in range(len(fitted)):
        wider[2][k] = fitted[k]
        for row in range(len(basis)):
            wider[0][row, k] = basis[row, k]
        for row in range(len(fitted)):
            wider[1][row, k] = triangle[row, k]
    return wider


@kernel
def _back_substitute(nodes: np.ndarray, values: np.ndarray, triangle: np.ndarray, steps: np.ndarray) -> None:
    """Turn coefficients on the basis into each split's step to its left child, and add those down the tree."""
    for k in range(len(steps) - 1, -1, -1):
        steps[k] /= triangle[k, k]
        for earlier in range(k):
            steps[earlier] -= triangle[k, earlier] * steps[k]
    values[0] = steps[0]
    for node in range(len(nodes)):
        left = np.int64(nodes[node, LEFT])
        if left >= 0:
            values[left], values[left + 1] = values[node] + steps[(left + 1) // 2], values[node]
