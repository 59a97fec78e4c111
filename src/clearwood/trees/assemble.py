"""Join trees grown on codes into one node table on the original values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.skeleton import ABOVE, BELOW, FEATURE, LEFT, MISSING_LEFT


class Trees(NamedTuple):
    """Trees laid end to end: their node arrays, the nodes' values and each tree's number of nodes."""

    nodes: np.ndarray
    values: np.ndarray
    sizes: np.ndarray


def assemble(batches: Sequence[Trees], cuts: Cuts) -> NodeTable:
    nodes, values, sizes = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    roots = (np.cumsum(sizes) - sizes).astype(np.int32)
    inner = nodes[:, LEFT] >= 0
    left = np.where(inner, nodes[:, LEFT] + np.repeat(roots, sizes), -1)
    threshold = np.full(len(nodes), np.nan)
    threshold[inner] = cuts.thresholds(nodes[inner, FEATURE], nodes[inner, BELOW], nodes[inner, ABOVE])
    return NodeTable(
        roots, left, left + inner, nodes[:, FEATURE].copy(), threshold, nodes[:, MISSING_LEFT] == 1, values
    )
