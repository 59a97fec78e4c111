"""Choose rules with a regularised random forest (Deng and Runger), grown on the rules' covers."""

from typing import NamedTuple

import numpy as np

from clearwood.jit import kernel, vector_kernel
from clearwood.rules.covers import Target, measure, unpack
from clearwood.trees.sampling import draw_below, draw_features, new_stream

POOL_ROWS = 20_000
TREE_ROWS = 1_000
"""A tree of ten leaves gains little from more rows than this."""


class Forest(NamedTuple):
    trees: int
    tree_rows: int
    replace: bool
    tried: int
    max_leaves: int
    is_class: bool


def select(
    covers: np.ndarray, lengths: np.ndarray, target: Target, seed: int, trees: int = 1_000, threshold: float = 0.1
) -> np.ndarray:
    """Return the rules whose share of the top importance exceeds `threshold`, most important first.

    A rule that no tree has used yet has its gain cut, and the more the longer it is.
    """
    if not len(covers):
        return np.empty(0, int)
    rows = min(int(np.ceil(0.632 * len(target))), TREE_ROWS)
    forest = Forest(trees, rows, False, max(1, round(len(covers) / 2)), 10, target.is_class)
    score = _importance(covers, target, 0.95 - 0.01 * lengths / lengths.max(), forest, seed)
    kept = np.flatnonzero(score > threshold)
    return kept[np.lexsort([lengths[kept], measure(covers[kept], target).error, -score[kept]])]


def importance(covers: np.ndarray, target: Target, seed: int) -> np.ndarray:
    """Return the paper's impRF: importance in an ordinary forest on these rules, scaled to a maximum of 1."""
    if not len(covers):
        return np.empty(0)
    rows = min(len(target), TREE_ROWS)
    tried = int(np.sqrt(len(covers))) if target.is_class else len(covers) // 3
    return _importance(
        covers, target, np.ones(len(covers)), Forest(500, rows, True, max(1, tried), rows, target.is_class), seed
    )


def _importance(covers: np.ndarray, target: Target, penalty: np.ndarray, forest: Forest, seed: int) -> np.ndarray:
    y = target.values if target.is_class else (target.values - target.values.mean()) / (target.values.std() or 1)
    if len(y) <= POOL_ROWS:
        member = np.ascontiguousarray(unpack(covers, len(y)))
    else:
        pool = np.random.default_rng(seed).choice(len(y), POOL_ROWS, replace=False)
        member, y = covers.view(np.uint8).T[pool // 8] >> (pool[:, None] % 8).astype(np.uint8) & 1, y[pool]
    total = _grow(np.ascontiguousarray(member), y.astype(np.float32), penalty.astype(np.float32), forest, seed)
    return total / (total.max() or 1)


@kernel
def _grow(member: np.ndarray, y: np.ndarray, penalty: np.ndarray, forest: Forest, seed: int) -> np.ndarray:
    """Grow the trees in turn, breadth first, and add up each rule's gains. A used rule's penalty is lifted."""
    stream, everyone = new_stream(seed), np.arange(len(y))
    total, used = np.zeros(len(penalty)), np.zeros(len(penalty), np.bool_)
    sums, gain = np.empty((y.shape[1] + 1, len(penalty)), np.float32), np.empty(len(penalty), np.float32)
    rows, bounds = np.empty(forest.tree_rows, np.int64), np.empty((2 * forest.max_leaves, 2), np.int64)
    for _ in range(forest.trees):
        if not forest.replace:
            draw_features(everyone, len(rows), stream)
        for place in range(len(rows)):
            rows[place] = draw_below(stream, len(y)) if forest.replace else everyone[place]
        bounds[0, 0], bounds[0, 1] = 0, len(rows)
        node, made = 0, 1
        while node < made < 2 * forest.max_leaves - 1:
            start, stop = bounds[node, 0], bounds[node, 1]
            node += 1
            if node > 1 and stop - start <= (1 if forest.is_class else 5):
                continue
            if not _gains(member, y, rows[start:stop], penalty, forest.is_class, sums, gain):
                continue
            rule = _best_drawn(gain, used, forest, stream)
            if rule < 0 or not (forest.is_class or gain[rule] > 1e-6):
                continue
            total[rule] += max(gain[rule], 0)
            # An ordinary forest, whose penalties are all 1 already, remembers nothing.
            used[rule], penalty[rule] = not forest.replace, 1
            middle = start
            for place in range(start, stop):
                if not member[rows[place], rule]:
                    rows[place], rows[middle] = rows[middle], rows[place]
                    middle += 1
            bounds[made, 0] = start
            bounds[made, 1] = middle
            bounds[made + 1, 0] = middle
            bounds[made + 1, 1] = stop
            made += 2
    return total


@vector_kernel
def _gains(
    member: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    penalty: np.ndarray,
    is_class: bool,
    sums: np.ndarray,
    gain: np.ndarray,
) -> bool:
    """Fill in every rule's penalised gain, or minus infinity if it does not part the rows. False means a pure node."""
    size, count, parent, pure = np.float32(len(rows)), sums[-1], np.float32(0), True
    sums[:] = 0
    gain[:] = 0
    for output in range(y.shape[1]):
        inside, whole = sums[output], np.float32(0)
        for row in rows:
            value, marks = y[row, output], member[row]
            whole += value
            pure &= value == y[rows[0], output]
            if output == 0:
                for rule in range(len(gain)):
                    count[rule] += marks[rule]
                    inside[rule] += value * marks[rule]
            elif value:
                for rule in range(len(gain)):
                    inside[rule] += value * marks[rule]
        parent += whole * whole / size
        for rule in range(len(gain)):
            excess = inside[rule] * size - whole * count[rule]
            gain[rule] += excess * excess / (size * count[rule] * (size - count[rule]))
    # For classes RRF penalises the children's whole score, which is far harsher than penalising the gain.
    exposed = parent if is_class else np.float32(0)
    for rule in range(len(gain)):
        gain[rule] = penalty[rule] * (gain[rule] + exposed) - exposed if 0 < count[rule] < size else np.float32(-np.inf)
    return not pure


@kernel
def _best_drawn(gain: np.ndarray, used: np.ndarray, forest: Forest, stream: np.ndarray) -> int:
    """Return the best of `forest.tried` random rules without drawing them all, or -1.

    Going down from the best rule, each is among the drawn with a known chance, so few need a look. For
    classes the rules in use are always tried.
    """
    left = len(gain) - (np.count_nonzero(used) if forest.is_class else 0)
    while True:
        best, top, ties = -1, -np.inf, 0
        for rule in range(len(gain)):
            if gain[rule] >= top and gain[rule] > -np.inf:
                ties = ties + 1 if gain[rule] == top else 1
                top = gain[rule]
                if ties == 1 or draw_below(stream, ties) == 0:
                    best = rule
        if best < 0 or (forest.is_class and used[best]) or draw_below(stream, left) < forest.tried:
            return best
        gain[best] = -np.inf
        left -= 1
