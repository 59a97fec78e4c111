"""Ward's linkage by matrix products, in memory proportional to the input."""

import numpy as np

from clearwood.parallel import spans

BLOCK = 4_000_000


def ward(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the merges, cheapest first, and the rise in the sum of squares at each.

    Two clusters that are each other's nearest stay so whatever else merges. So all such pairs merge in one
    round, and only the clusters that pointed at them look for a new nearest.
    """
    n = len(points)
    centre = (points - points.mean(axis=0)).astype(np.float32)
    node, size = np.arange(n), np.ones(n, np.float32)
    nearest, distance = _twins(centre)
    merges, costs = np.empty((n - 1, 2), int), np.zeros(2 * n - 1)
    stale, made = np.flatnonzero(nearest < 0), 0
    while len(node) > 1:
        squares = np.einsum("ij,ij->i", centre, centre)
        for block in spans(len(stale), max(64, BLOCK // len(node))):
            rows = stale[block]
            cost = (-2 * centre[rows]) @ centre.T
            cost += squares
            cost += squares[rows, None]
            cost /= 1 / size + 1 / size[rows, None]
            cost[np.arange(len(rows)), rows] = np.inf
            nearest[rows], distance[rows] = cost.argmin(axis=1), cost.min(axis=1)
        own = np.arange(len(node))
        a = np.flatnonzero((nearest[nearest] == own) & (own < nearest))
        a = a if len(a) else distance.argmin(axis=0, keepdims=True)  # Rounding can close a cycle of near-ties.
        b, new = nearest[a], n + made + np.arange(len(a))

        rise = ((centre[a] - centre[b]) ** 2).sum(axis=1, dtype=float) / (1 / size[a] + 1 / size[b])
        merges[new - n] = np.column_stack([node[a], node[b]])
        costs[new] = np.maximum(rise, costs[merges[new - n]].max(axis=1))
        centre[a] += (centre[b] - centre[a]) * (size[b] / (size[a] + size[b]))[:, None]
        node[a], size[a], made = new, size[a] + size[b], made + len(a)

        kept, changed = ~np.isin(own, b), np.isin(nearest, [a, b]) | np.isin(own, a)
        nearest = (np.cumsum(kept) - 1)[nearest[kept]]
        centre, node, size, distance = centre[kept], node[kept], size[kept], distance[kept]
        stale = np.flatnonzero(changed[kept])
        if (rise == 0).any():
            twin = _twins(centre)[0]
            nearest[twin >= 0], stale = twin[twin >= 0], stale[twin[stale] < 0]

    order = np.argsort(costs[n:], kind="stable")
    return np.append(np.arange(n), n + np.argsort(order))[merges[order]], costs[n:][order]


def _twins(centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair off identical rows, which would otherwise all point at the first and merge one per round."""
    nearest, waiting = np.full(len(centre), -1), dict[bytes, int]()
    for row, point in enumerate(centre):
        if (twin := waiting.pop(key := point.tobytes(), None)) is None:
            waiting[key] = row
        else:
            nearest[row], nearest[twin] = twin, row
    return nearest, np.zeros(len(centre))
