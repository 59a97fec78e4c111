"""The bookkeeping of a growing tree, whichever way its cuts are found."""

from typing import NamedTuple

import numpy as np

from clearwood.jit import kernel
from clearwood.trees.sorting import partition

LEFT, FEATURE, BELOW, ABOVE, MISSING_LEFT, START, STOP, DEPTH = range(8)
"""Columns of the node array. The right child follows the left, and a node's rows are `order[START:STOP]`."""


class Limits(NamedTuple):
    """A node is split if it has more than `node_size` rows, on the best of `max_features` drawn columns."""

    max_features: int
    node_size: int
    max_depth: int


class Cut(NamedTuple):
    """A split between the codes `below` and `above`. `missing_left` is -1 if the node has no missing value."""

    gain: float
    feature: int
    below: int
    above: int
    missing_left: int


@kernel
def no_cut() -> Cut:
    return Cut(-np.inf, -1, -1, -1, -1)


@kernel
def most_nodes(rows: int, limits: Limits) -> int:
    return 2 * min(rows, 1 << min(limits.max_depth, 30))


@kernel
def split(
    nodes: np.ndarray,
    node: int,
    child: int,
    cut: Cut,
    codes: np.ndarray,
    missing: int,
    order: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Record `cut`, and make the nodes `child` and `child + 1`.

    Where training saw no missing value, one will follow the larger child.
    """
    this = nodes[node]
    start, stop = np.int64(this[START]), np.int64(this[STOP])
    middle = start + partition(order[start:stop], codes, cut.below, missing if cut.missing_left == 1 else -1, spare)
    this[LEFT], this[FEATURE], this[BELOW], this[ABOVE] = child, cut.feature, cut.below, cut.above
    this[MISSING_LEFT] = cut.missing_left if cut.missing_left >= 0 else middle - start >= stop - middle
    start_node(nodes[child], start, middle, this[DEPTH] + 1)
    start_node(nodes[child + 1], middle, stop, this[DEPTH] + 1)


@kernel
def start_node(node: np.ndarray, start: int, stop: int, depth: int) -> None:
    node[:] = -1
    node[START], node[STOP], node[DEPTH] = start, stop, depth
