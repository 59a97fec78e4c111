"""The method `exact`: Ward's tree on the images' signatures, with sparse modes fitted to true contributions."""

import numpy as np

from clearwood.live import live_filters
from clearwood.modes.hierarchy import Hierarchy
from clearwood.modes.modes import Modes, lengths, unit
from clearwood.modes.ward import ward
from clearwood.parallel import spans

KEPT_MASS = 0.998
PRIOR_IMAGES = 5
KEPT_SHARE = 0.5
SMALLEST_SHARE = 0.07
REGROUPED = 40
MOST_TOP_MODES = 8
NEARLY_AS_CLEAR = 0.7


def grow(x: np.ndarray, g: np.ndarray, y: np.ndarray, top: int | None) -> tuple[Hierarchy, Modes]:
    """Build the tree of the positive images. `top` modes hang from the root; None lets the data say."""
    directions = signature(x, g)
    merges, costs = ward(directions)
    hierarchy, costs = _absorb_small(Hierarchy(len(x), merges, 1), costs, directions)
    hierarchy.top = min(top, len(x)) if top else _natural_count(hierarchy, costs)
    del directions
    return hierarchy, fit_modes(hierarchy, x, g, y, np.arange(len(hierarchy.sizes)))


def signature(x: np.ndarray, g: np.ndarray) -> np.ndarray:
    """Return the unit vectors by which images are grouped and routed: the signed roots of their contributions.

    g alone is much the same for all images, whichever parts they show. The root keeps a few strong filters
    from deciding everything.
    """
    contribution = g * x
    return unit(np.copysign(np.sqrt(np.abs(contribution)), contribution))


def offset(x: np.ndarray, g: np.ndarray, y: np.ndarray) -> float:
    """Return the part of the score that does not grow with g, such as the last layer's bias."""
    length, rest = lengths(g), y - np.einsum("ij,ij->i", g, x, dtype=float)
    slope = np.cov(length, rest)[0, 1] / np.var(length, ddof=1) if np.ptp(length) > 1e-6 * length.max() else 0.0
    return float(rest.mean() - slope * length.mean())


def threshold(y: np.ndarray, predicted: np.ndarray) -> float:
    """Return the threshold that best repeats the network's decisions on the training images.

    Few of those lie near the boundary. So of the nearly best thresholds, take the one closest to how far the
    modes miss the least certain images.
    """
    doubtful = np.argsort(np.abs(y))[: 1 + len(y) // 20]
    guess, ranked = np.median((predicted - y)[doubtful]), np.unique(predicted)
    tried = np.append((ranked[1:] + ranked[:-1]) / 2, guess)
    missed, passed = (np.searchsorted(np.sort(predicted[rows]), tried, side="right") for rows in (y > 0, y <= 0))
    wrong = missed + (y <= 0).sum() - passed
    nearly_best = tried[wrong <= wrong.min() + len(y) / 200]
    return float(nearly_best[np.abs(nearly_best - guess).argmin()])


def fit_modes(hierarchy: Hierarchy, x: np.ndarray, g: np.ndarray, y: np.ndarray, nodes: np.ndarray) -> Modes:
    """Fit the given nodes. A weight makes its filter's total contribution to the node's images come out right.

    As in the paper, weights and bias are per unit length of an image's g.
    A node of several images counts a few average images among its own, which steadies the small ones. It keeps
    only its largest contributors, and its bias takes up the rest. A leaf is exact for the filters that fired.
    """
    most = max(1, int(KEPT_SHARE * live_filters(x != 0).sum()))
    order = hierarchy.order
    running, scores = _running_sums(x, g, y, order)
    prior = PRIOR_IMAGES * running[1:4, -1:] / len(x)
    direction, weights = np.empty((2, len(nodes), x.shape[1]), np.float32)
    bias = np.empty(len(nodes))
    for block in spans(len(nodes), 2_000):
        start, size = hierarchy.starts[nodes[block]], hierarchy.sizes[nodes[block]]
        heading, *own, scaled = running[:, start + size] - running[:, start]
        activation, contribution, mass = own + prior
        score, weight = scores[:, start + size] - scores[:, start]
        found = np.divide(contribution, activation, out=np.zeros_like(mass), where=activation != 0)
        found[size > 1] *= _largest(mass[size > 1], most)
        alone = order[start[size == 1]]
        found[size == 1] = np.where(x[alone] != 0, unit(g[alone]), found[size == 1])
        direction[block], weights[block] = unit(heading), found
        bias[block] = (score - (weights[block] * scaled).sum(axis=1)) / np.where(weight > 0, weight, np.inf)
    return Modes(direction, weights, bias)


def _running_sums(x: np.ndarray, g: np.ndarray, y: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum over the images in `order`, in which any node's sum is the difference of two entries."""
    by_filter, by_image = np.zeros((5, len(x) + 1, x.shape[1])), np.zeros((2, len(x) + 1))
    for block in spans(len(x), 2_000):
        xs, gs = x[order[block]].astype(float), g[order[block]].astype(float)
        length = lengths(gs)
        xs *= length[:, None] > 0  # An image without a gradient says nothing about any weight.
        shares = unit(gs) * xs
        by_filter[:, 1:][:, block] = signature(xs, gs), xs, shares, np.abs(shares), xs * length[:, None] ** 2
        by_image[:, 1:][:, block] = y[order[block]] * length, length**2
    for sums in (*by_filter, *by_image):
        np.cumsum(sums, axis=0, out=sums)
    return by_filter, by_image


def _largest(mass: np.ndarray, most: int) -> np.ndarray:
    order = np.argsort(-mass, axis=1)[:, :most]
    ranked = np.take_along_axis(mass, order, axis=1)
    kept = np.zeros(mass.shape, bool)
    np.put_along_axis(kept, order, ranked.cumsum(axis=1) - ranked < KEPT_MASS * mass.sum(axis=1, keepdims=True), axis=1)
    return kept


def _absorb_small(hierarchy: Hierarchy, costs: np.ndarray, directions: np.ndarray) -> tuple[Hierarchy, np.ndarray]:
    """Redo the last merges so that small clusters join their nearest first, and a few odd images make no top mode."""
    n = hierarchy.leaves
    nodes = hierarchy.cut(min(REGROUPED, n)).tolist()
    merges, rises = hierarchy.merges[: n - len(nodes)].tolist(), costs[: n - len(nodes)].tolist()
    size = hierarchy.sizes[nodes].astype(float)
    centre = np.array([directions[hierarchy.members(node)].mean(axis=0) for node in nodes])
    while len(nodes) > 1:
        rise = ((centre[:, None] - centre) ** 2).sum(axis=2) / (1 / size + 1 / size[:, None])
        np.fill_diagonal(rise, np.inf)
        if (small := size < SMALLEST_SHARE * n).any():
            rise[~small] = np.inf
        a, b = divmod(int(rise.argmin()), len(nodes))
        merges.append([nodes[a], nodes[b]])
        rises.append(rise[a, b])
        centre[a] = (size[a] * centre[a] + size[b] * centre[b]) / (size[a] + size[b])
        size[a] = size[a] + size[b]
        nodes[a] = n + len(merges) - 1
        del nodes[b]
        centre, size = np.delete(centre, b, axis=0), np.delete(size, b)
    return Hierarchy(n, np.array(merges, int).reshape(-1, 2), 1), np.array(rises)


def _natural_count(hierarchy: Hierarchy, costs: np.ndarray) -> int:
    """Return the most modes that stand out nearly as clearly as any count does.

    A count's gap is what its last parting gained, over the best gain still to be had.
    """
    n, gaps = hierarchy.leaves, {1: 1.0}
    for count in range(2, min(MOST_TOP_MODES, n - 1) + 1):
        if hierarchy.sizes[hierarchy.cut(count)].min() >= max(SMALLEST_SHARE * n, 2):
            gaps[count] = costs[n - count :].min() / (costs[: n - count].max() + 1e-9 * n)
    return max(count for count, gap in gaps.items() if gap >= max(1, NEARLY_AS_CLEAR * max(gaps.values())))
