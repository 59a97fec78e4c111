"""Published ways to choose and weight rules. Each takes the candidates' covers and returns (chosen, weights)."""

import warnings

import numpy as np
from scipy.optimize import nnls

from clearwood.rules.covers import Target, all_overlaps, distinct_splits, measure, overlaps, pack, unpack
from clearwood.rules.selection import importance, select
from clearwood.rules.weights import Weights, additive, fit_additive

Choice = tuple[np.ndarray, Weights]

MAX_CANDIDATES = 1_000
ROOT_VOTE = 1e-3


def intrees(
    covers: np.ndarray,
    lengths: np.ndarray,
    target: Target,
    max_rules: int | None,
    seed: int,
    trees: int = 1_000,
    threshold: float = 0.1,
) -> Choice:
    """Golini, Patelli and Barber: select by regularised forest; past the cap, keep the rules of highest impRF."""
    chosen = select(covers, lengths, target, seed, trees, threshold)
    if max_rules is not None and len(chosen) > max_rules:
        chosen = chosen[np.argsort(-importance(covers[chosen], target, seed), kind="stable")][:max_rules]
    return chosen, fit_additive(unpack(covers[chosen], len(target)), target)


def stel(
    covers: np.ndarray,
    lengths: np.ndarray,
    own_class: np.ndarray,
    target: Target,
    max_rules: int | None,
    min_freq: float = 0.01,
) -> Choice:
    """Deng's simplified tree ensemble learner: an ordered list, each time adding the least wrong rule on the rows left.

    A rule is judged by `own_class`. For numbers it predicts the mean of the rows that it takes. Under a cap a rule
    must take a fair share of the rows left, or the list would be spent on tiny pure corners.
    """
    everyone = pack(np.ones(len(target), bool))
    remaining = everyone
    chosen: list[int] = []
    outputs = []
    while len(covers) and remaining.any() and len(chosen) != max_rules:
        count, mean, error = measure(covers & remaining, target)
        if target.is_class:
            error = 1 - mean[np.arange(len(mean)), own_class]
        left = measure(remaining[None], target)
        fair_share = left.count[0] / (max_rules - len(chosen) + 1) / (2 if target.is_class else 1) if max_rules else 0
        error[count < max(min_freq * len(target), fair_share, 1 if target.is_class else 2)] = np.inf
        best = int(np.lexsort([lengths, -count, error])[0])
        if not error[best] < left.error[0]:
            break
        chosen.append(best)
        outputs.append(mean[best])
        remaining = remaining & ~covers[best]
    default = measure((remaining if remaining.any() else everyone)[None], target).mean[0]
    return np.array(chosen, int), additive(default, np.reshape(outputs, (-1, len(default))) - default, "first")


def sirus(covers: np.ndarray, target: Target, max_rules: int) -> Choice:
    """Bénard, Biau, Da Veiga and Scornet: the commonest paths that commoner ones do not add up to.

    `covers` come commonest first. Each rule gives the mean inside or outside it; classes average these
    outputs, and numbers weight them by a non-negative ridge.
    """
    n, mean = len(target), target.values.mean(axis=0)
    sizes = overlaps(covers, pack(np.ones(n, bool)))
    unexplained, basis = sizes - sizes**2 / n, [sizes / np.sqrt(n)]
    chosen: list[int] = []
    while len(chosen) < max_rules and (free := unexplained > 1e-6).any():
        chosen.append(rule := int(free.argmax()))
        basis.append(
            (overlaps(covers, covers[rule]) - sum(axis * axis[rule] for axis in basis)) / np.sqrt(unexplained[rule])
        )
        unexplained = unexplained - basis[-1] ** 2
    share = sizes[chosen] / n
    steps = (measure(covers[chosen], target).mean - mean) / (1 - share)[:, None]
    if target.is_class or not chosen:
        effects = steps / max(len(chosen), 1)
    else:
        outputs = (unpack(covers[chosen], n) - share) * steps[:, 0]
        effects = steps * _non_negative_ridge(outputs, target.values[:, 0] - mean)[:, None]
    return np.array(chosen, int), additive(mean - share @ effects, effects)


def rulefit(covers: np.ndarray, target: Target, max_rules: int) -> Choice:
    """Friedman and Popescu, without linear terms: the lasso path's last point with few enough rules, refitted."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path_gram

    n = len(target)
    pool = distinct_splits(covers, n)[:MAX_CANDIDATES]
    gram, (sizes, means, _) = all_overlaps(covers[pool]), measure(covers[pool], target)
    entered = np.full(len(pool), -np.inf)
    for link in sizes * (means - target.values.mean(axis=0)).T if len(pool) else ():
        # The path stops at an absolute penalty, so the response is first freed of its unit.
        scaled = link * n / (np.abs(link).max() or 1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Rules are often collinear.
            alphas, _, path = lars_path_gram(
                scaled, gram - np.outer(sizes, sizes) / n, n_samples=n, method="lasso", max_iter=6 * max_rules
            )
        last = np.flatnonzero((path != 0).sum(axis=0) <= max_rules)[-1]
        entered = np.maximum(entered, np.where(path[:, last] != 0, alphas[(path != 0).argmax(axis=1)], -np.inf))
    chosen = pool[np.argsort(-entered, kind="stable")[: min(max_rules, np.isfinite(entered).sum())]]
    return chosen, fit_additive(unpack(covers[chosen], n), target)


def node_harvest(covers: np.ndarray, target: Target, max_rules: int) -> Choice:
    """Meinshausen: average the means of the nodes that hold a row, by weights that sum to one for every row.

    Nodes of least weight are dropped, and the rest weighted anew, until few enough are left.
    """
    n, mean = len(target), target.values.mean(axis=0)
    covers = np.vstack([covers, pack(np.ones(n, bool))])
    sizeable = np.flatnonzero(overlaps(covers[:-1], covers[-1]) >= min(10, n // 10))
    pool = np.append(sizeable[distinct_splits(covers[sizeable], n)[:MAX_CANDIDATES]], len(covers) - 1)
    gram = all_overlaps(covers[pool])
    sizes, steps = gram.diagonal(), measure(covers[pool], target).mean - mean
    scaled = steps / (np.sqrt(target.values.var(axis=0).sum()) or 1)

    kept, stiffness = np.arange(len(pool)), 100.0
    while True:
        # The weights' sum is held at one by a stiff penalty, which makes this a non-negative least-squares problem.
        hessian = gram[np.ix_(kept, kept)] * (scaled[kept] @ scaled[kept].T + stiffness)
        votes = _solve_non_negative(hessian, sizes[kept] * ((scaled[kept] ** 2).sum(axis=1) + stiffness), 1e-6 * n)
        ranked = np.argsort(-votes[:-1] * sizes[kept[:-1]] * (scaled[kept[:-1]] ** 2).sum(axis=1), kind="stable")
        ranked = ranked[votes[ranked] > ROOT_VOTE]
        if len(ranked) <= max_rules:
            own = np.append(votes[ranked], max(votes[-1], ROOT_VOTE))
            return pool[kept[ranked]], Weights("average", mean, steps[kept[ranked]], own)
        # So few nodes seldom tile the rows, and prediction divides by the sum of the weights anyway.
        kept, stiffness = np.append(kept[ranked[: max(max_rules, len(ranked) * 3 // 4)]], kept[-1]), 0.3


def _solve_non_negative(hessian: np.ndarray, linear: np.ndarray, ridge: float) -> np.ndarray:
    factor = np.linalg.cholesky(hessian + ridge * np.eye(len(linear)))
    return nnls(factor.T, np.linalg.solve(factor, linear), maxiter=50 * len(linear))[0]


def _non_negative_ridge(design: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Fit centred data with the penalty of least error over five folds."""
    joined = np.column_stack([design, y]) / (y.std() or 1)
    folds = [joined[fold::5].T @ joined[fold::5] for fold in range(5)]
    whole = sum(folds, np.zeros_like(folds[0]))

    def fit(gram: np.ndarray, penalty: float) -> np.ndarray:
        return _solve_non_negative(gram[:-1, :-1], gram[:-1, -1], penalty)

    def error(penalty: float) -> float:
        return sum((step := np.append(fit(whole - held, penalty), -1)) @ held @ step for held in folds)

    return fit(whole, min(len(y) * np.logspace(-4, 0.5, 10), key=error))
