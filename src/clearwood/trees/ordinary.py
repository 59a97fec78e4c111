"""Ordinary regression trees on coded columns, by histograms."""

import numpy as np

from clearwood.jit import inner_kernel, kernel
from clearwood.parallel import spans, thread_map
from clearwood.trees.assemble import Trees, assemble
from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.sampling import draw_features, new_stream, resample
from clearwood.trees.skeleton import DEPTH, START, STOP, Cut, Limits, most_nodes, no_cut, split, start_node
from clearwood.trees.sorting import sort_rows

TIE = 1e-10


def grow_ordinary(
    cuts: Cuts, responses: np.ndarray, limits: Limits, seeds: np.ndarray, draws: int, n_jobs: int | None
) -> NodeTable:
    """Grow one tree per seed on its `resample` of `draws` rows, as R's randomForest does.

    `responses` is (responses, rows), and each tree fits one of them, picked by its seed.
    """
    responses = np.ascontiguousarray(responses, float)
    # As bytes, even a wide table stays in the processor's cache.
    codes = cuts.codes.astype(np.uint8) if cuts.missing.max() < 256 else cuts.codes

    def grow(batch: slice) -> Trees:
        return Trees(*_grow_batch(codes, cuts.missing, responses, limits, seeds[batch], draws))

    size = int(np.clip(500_000 // responses.shape[1], 1, 1 + len(seeds) // 8))
    return assemble(thread_map(grow, spans(len(seeds), size), n_jobs, "Growing trees"), cuts)


@kernel
def _grow_batch(
    codes: np.ndarray, missing: np.ndarray, responses: np.ndarray, limits: Limits, seeds: np.ndarray, draws: int
) -> tuple[np.ndarray, ...]:
    n = codes.shape[1]
    room = most_nodes(min(n, draws), limits)
    nodes, values = np.empty((len(seeds) * room, 8), np.int32), np.empty(len(seeds) * room)
    sizes, order = np.empty(len(seeds), np.int64), np.empty(n + 1, np.uint32)
    work, bins = np.empty((3, max(n + 1, 257)), np.int64), np.empty((n + 20 + 4 * min(n, draws), 3))
    filled = 0
    for tree, seed in enumerate(seeds):
        counts, kept = resample(seed, n, draws), 0
        for row in range(n):
            order[np.uint64(kept)] = row
            kept += counts[row] > 0
        start_node(nodes[filled], 0, kept, 0)
        y = responses[seed % len(responses)]
        sizes[tree] = _grow(codes, missing, y, counts, order, limits, seed, nodes[filled:], values[filled:], work, bins)
        filled += sizes[tree]
    return nodes[:filled].copy(), values[:filled].copy(), sizes


@kernel
def _grow(
    codes: np.ndarray,
    missing: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    limits: Limits,
    seed: int,
    nodes: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
    bins: np.ndarray,
) -> int:
    pool, stream = np.arange(len(codes)), new_stream(~seed)
    drawn = np.empty((nodes[0, STOP], 2))
    node, made = 0, 1
    while node < made:
        rows = order[nodes[node, START] : nodes[node, STOP]]
        weight = total = squares = 0.0
        for place, row in enumerate(rows):
            drawn[place, 0], drawn[place, 1] = counts[row], counts[row] * y[row]
            weight += counts[row]
            total += counts[row] * y[row]
            squares += counts[row] * y[row] ** 2
        values[node] = total / weight
        if (node == 0 or weight > limits.node_size) and nodes[node, DEPTH] < limits.max_depth:
            best = no_cut()
            for feature in draw_features(pool, limits.max_features, stream):
                if missing[feature] < 4 * len(rows) + 16:
                    found = _histogram(rows, codes[feature], missing[feature], drawn, bins)
                else:
                    found = _sparse_histogram(rows, codes[feature], missing[feature], y, counts, work, bins)
                best = _best_cut(best, feature, bins[:found], missing[feature], weight, total, TIE * squares)
            if best.gain > TIE * squares:
                split(nodes, node, made, best, codes[best.feature], missing[best.feature], order, work[0])
                made += 2
        node += 1
    return made


@inner_kernel
def _histogram(rows: np.ndarray, codes: np.ndarray, top: int, drawn: np.ndarray, bins: np.ndarray) -> int:
    """Fill `bins` with a weight, sum and code for each code that the rows have, and count those.

    `drawn` holds each of the rows' weight and weighted response.
    """
    for code in range(top + 1):
        bins[code, 0] = bins[code, 1] = 0.0
    for place in range(len(rows)):
        own, weight, total = np.uint32(codes[rows[place]]), drawn[place, 0], drawn[place, 1]
        bins[own, 0], bins[own, 1] = bins[own, 0] + weight, bins[own, 1] + total
    found = 0
    for code in range(top + 1):
        bins[found, 0], bins[found, 1], bins[found, 2] = bins[code, 0], bins[code, 1], code
        found += bins[found, 0] > 0
    return found


@kernel
def _sparse_histogram(
    rows: np.ndarray, codes: np.ndarray, top: int, y: np.ndarray, counts: np.ndarray, work: np.ndarray, bins: np.ndarray
) -> int:
    """Do the same by sorting, for rows that are far fewer than the codes."""
    found = 0
    for key in sort_rows(rows, codes, top, work):
        row = key & 0xFFFFFFFF
        if found == 0 or bins[found - 1, 2] != key >> 32:
            bins[found, 0], bins[found, 1], bins[found, 2] = 0.0, 0.0, key >> 32
            found += 1
        bins[found - 1, 0] += counts[row]
        bins[found - 1, 1] += counts[row] * y[row]
    return found


@inner_kernel
def _best_cut(best: Cut, feature: int, bins: np.ndarray, missing: int, weight: float, total: float, tie: float) -> Cut:
    has_missing = bins[-1, 2] == missing
    for side in range(1 + has_missing):
        left_weight, left_total = side * bins[-1, 0], side * bins[-1, 1]
        for place in range(len(bins) - 1 - side):
            left_weight += bins[place, 0]
            left_total += bins[place, 1]
            gain = (left_total * weight - total * left_weight) ** 2 / (weight * left_weight * (weight - left_weight))
            if gain > best.gain + tie:
                best = Cut(gain, feature, int(bins[place, 2]), int(bins[place + 1, 2]), side if has_missing else -1)
    return best
