"""Read conditions off the paths of a forest."""

import numpy as np

from clearwood.rules.conditions import NONE, Atom, Conditions, canonical, merge_bounds, whole_rows
from clearwood.trees.columns import Columns
from clearwood.trees.nodes import NodeTable

COMMONEST = 3_000


def extract(nodes: NodeTable, columns: Columns, gaps: np.ndarray, max_depth: int, prefixes: bool = False) -> Conditions:
    """Return the path to each leaf, or to each node at `max_depth`, in inTrees' order and with its duplicates.

    Atoms are ordered by column. Level sets on one column are intersected, but bounds are not merged.

    Parameters
    ----------
    gaps
        Per column, whether the training rows have missing values. Only then do they follow the trees' side.
    prefixes
        Also return the path to every node on the way.
    """
    node, tree = nodes.roots, np.arange(len(nodes.roots))
    path = np.full((len(node), max_depth), NONE)
    found, owners = [path[:0]], [tree[:0]]
    for depth in range(max_depth):
        inner = nodes.left[node] >= 0
        node, tree, path = node[inner], np.repeat(tree[inner], 2), np.repeat(path[inner], 2, axis=0)
        path[:, depth] = (2 * node[:, None].astype(int) + [0, 1]).ravel()
        node = np.column_stack([nodes.left[node], nodes.right[node]]).ravel()
        ends = (nodes.left[node] < 0) | (prefixes or depth == max_depth - 1)
        found.append(path[ends])
        owners.append(tree[ends])
    branches = np.concatenate(found)
    branches = branches[np.lexsort([*np.where(branches == NONE, NONE, branches % 2).T[::-1], np.concatenate(owners)])]

    atoms, ids = _atoms(nodes, columns, gaps, branches)
    paths = Conditions(atoms, ids)
    column = paths.look_up(paths.atom_columns, len(columns.names))
    conditions = Conditions(atoms, np.take_along_axis(ids, np.argsort(column, axis=1, kind="stable"), axis=1))
    if not any(columns.levels):
        return conditions
    _, first, inverse = np.unique(whole_rows(conditions.ids), return_index=True, return_inverse=True)
    return Conditions.of(merge_bounds(condition, ["in"]) for condition in conditions[first])[inverse]


def by_frequency(conditions: Conditions, most: int = COMMONEST) -> tuple[Conditions, np.ndarray]:
    """Merge bounds, and return at `most` distinct conditions with their counts: commonest, then shortest, first."""
    distinct, counts = conditions.tally()
    totals: dict[tuple[Atom, ...], int] = {}
    for condition, count in zip(map(canonical, distinct), counts.tolist(), strict=True):
        totals[condition] = totals.get(condition, 0) + count
    ranked = sorted(totals, key=lambda condition: (-totals[condition], len(condition)))[:most]
    return Conditions.of(ranked), np.array([totals[condition] for condition in ranked], int)


def _atoms(nodes: NodeTable, columns: Columns, gaps: np.ndarray, branches: np.ndarray) -> tuple[list[Atom], np.ndarray]:
    """Turn branches, numbered 2 * node for the left one and one more for the right, into atoms and their ids."""
    splits, place = np.unique(branches[branches != NONE] // 2, return_inverse=True)
    level_sets = [nodes.left_levels.get(node) for node in splits.tolist()]
    keys = zip(
        nodes.feature[splits].tolist(),
        nodes.threshold[splits].tolist(),
        nodes.missing_left[splits].tolist(),
        level_sets,
        strict=True,
    )
    position: dict[Atom, int] = {}
    sides: dict[tuple, list[int]] = {}
    pairs = []
    for key in keys:
        if key not in sides:
            sides[key] = [position.setdefault(atom, len(position)) for atom in _sides(columns, gaps, *key)]
        pairs.append(sides[key])
    ids = np.full(branches.shape, NONE)
    ids[branches != NONE] = np.array(pairs, int).reshape(-1, 2)[place, branches[branches != NONE] % 2]
    return list(position), ids


def _sides(
    columns: Columns,
    gaps: np.ndarray,
    column: int,
    threshold: float,
    missing_left: bool,
    left_levels: frozenset[int] | None,
) -> tuple[Atom, Atom]:
    on_left, on_right = bool(gaps[column] and missing_left), bool(gaps[column] and not missing_left)
    if (levels := columns.levels[column]) is None:
        return Atom(column, "<=", threshold, (), on_left), Atom(column, ">", threshold, (), on_right)
    left = {code for code in range(len(levels)) if (code in left_levels if left_levels else code <= threshold)}
    right = set(range(len(levels))) - left
    return Atom(column, "in", 0.0, tuple(sorted(left)), on_left), Atom(
        column, "in", 0.0, tuple(sorted(right)), on_right
    )
