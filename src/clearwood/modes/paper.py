"""The method `paper`: Algorithm 1 of Zhang, Yang, Ma and Wu, "Interpreting CNNs via Decision Trees"."""

import heapq
import itertools

import numpy as np

from clearwood.errors import InputError
from clearwood.modes.hierarchy import Hierarchy
from clearwood.modes.modes import Modes, divisors, unit
from clearwood.modes.paper_fit import fit_mode
from clearwood.modes.paper_likelihood import BETA, Likelihood
from clearwood.parallel import progress, spans

FULL_REACH = 200
"""Up to this many positives the search is exact. Past it, a node's partners fall with their square."""
LAST_NODES = 60
"""A limited search turns exact when this many nodes are left."""
LEAST_NEIGHBOURS = 6

Pair = tuple[int, int]


def grow(
    x: np.ndarray, g: np.ndarray, y: np.ndarray, positive: np.ndarray, exact_up_to: int = FULL_REACH
) -> tuple[Hierarchy, Modes, float]:
    """Merge greedily by the gain in log E per image, until no merge gains. Also return the final log E."""
    y = y / divisors(g)
    if y[positive].mean() <= 0:
        raise InputError(
            "The positives' mean score is not above zero, so the paper's likelihood is undefined: the network has "
            "not learnt this class. Train it for longer or on more images."
        )
    search = _Search(x, unit(g), y, positive, exact_up_to if positive.sum() <= exact_up_to else LAST_NODES)
    leaves, log_e = len(search.slot), -BETA * len(search.slot)
    with progress(None, "Merging", total=leaves) as bar:
        while found := search.best_pair():
            log_e += search.merge(*found)
            bar.update()
    weights = np.array(search.weights)
    merges = np.array(search.merges, int).reshape(-1, 2)
    return (
        Hierarchy(leaves, merges, leaves - len(merges)),
        Modes(unit(weights), weights, np.array(search.bias)),
        log_e,
    )


class _Search:
    """The greedy search. Among many nodes it pairs only near neighbours in g, and rescores a pair when it leads.

    While at most `all_pairs` nodes are left, every pair is scored anew at every step.
    """

    def __init__(self, x: np.ndarray, g: np.ndarray, y: np.ndarray, positive: np.ndarray, all_pairs: int) -> None:
        self.x, self.y, self.all_pairs = x[positive], y[positive], all_pairs
        self.likelihood = Likelihood(x, g, y, positive, np.float64 if len(self.x) <= all_pairs else np.float32)
        self.slot = {node: node for node in range(len(self.x))}
        self.members = {node: np.array([node]) for node in self.slot}
        self.g_sum = g[positive].copy()
        self.heading = g[positive].astype(np.float32)
        self.occupant = np.arange(len(self.x))
        self.weights, self.bias = list(self.g_sum.copy()), self.likelihood.bias.tolist()
        self.merges: list[Pair] = []
        self.fits: dict[Pair, tuple[np.ndarray, float]] = {}
        self.queue: list[tuple[float, Pair]] = []
        self.fresh: list[Pair] = []
        self.surveyed = np.inf
        self.neighbours = max(LEAST_NEIGHBOURS, FULL_REACH**3 // len(self.x) ** 2)
        self.rescored = 4 + 2 * self.neighbours
        self.survey_at = 0.7 if self.neighbours == LEAST_NEIGHBOURS else 0.9

    def best_pair(self) -> tuple[Pair, float] | None:
        """Return the pair that gains most per image, and its whole gain; None if no pair gains."""
        if len(self.slot) < 2:
            return None
        survey = len(self.slot) <= max(self.all_pairs, self.survey_at * self.surveyed)
        scored = self._survey() if survey else self._score([*self.fresh, *self._leaders()])
        while self.queue and (not scored or self.queue[0] < min(scored)):
            scored += self._score(self._leaders())
        if not survey and (not scored or min(scored)[0] >= 0):
            scored = self._survey()
        for entry in scored:
            heapq.heappush(self.queue, entry)
        loss, pair = min(scored)
        return (pair, -loss * self._size(pair)) if loss < 0 else None

    def merge(self, pair: Pair, gain: float) -> float:
        node, (weights, bias) = len(self.weights), self.fits[pair]
        a, b = (self.slot.pop(old) for old in pair)
        self.likelihood.merge(a, b, weights, bias)
        self.slot[node], self.occupant[a], self.occupant[b] = a, node, -1
        self.members[node] = np.concatenate([self.members.pop(old) for old in pair])
        self.g_sum[a] += self.g_sum[b]
        self.heading[a] = unit(self.g_sum[a])
        self.merges.append(pair)
        self.weights.append(weights)
        self.bias.append(bias)
        self.fresh = self._near([node])
        return gain

    def _survey(self) -> list[tuple[float, Pair]]:
        nodes = list(self.slot)
        pairs = list(itertools.combinations(nodes, 2)) if len(nodes) <= self.all_pairs else self._near(nodes)
        self.fits = {pair: self.fits[pair] for pair in pairs if pair in self.fits}
        self.queue, self.surveyed = [], len(nodes)
        return self._score(pairs)

    def _near(self, nodes: list[int]) -> list[Pair]:
        pairs, count = set(), min(self.neighbours, len(self.slot) - 1)
        for block in spans(len(nodes), 500):
            slots = [self.slot[node] for node in nodes[block]]
            distance = np.where(self.occupant < 0, np.inf, -self.heading[slots] @ self.heading.T)
            distance[np.arange(len(slots)), slots] = np.inf
            for node, near in zip(
                nodes[block], self.occupant[np.argpartition(distance, count - 1)[:, :count]].tolist(), strict=True
            ):
                pairs |= {(min(node, other), max(node, other)) for other in near}
        return sorted(pairs)

    def _leaders(self) -> list[Pair]:
        """Take the best pairs, by their last scores, off the queue."""
        pairs: list[Pair] = []
        while self.queue and len(pairs) < self.rescored:
            if (pair := heapq.heappop(self.queue)[1])[0] in self.slot and pair[1] in self.slot:
                pairs.append(pair)
        return pairs

    def _score(self, pairs: list[Pair]) -> list[tuple[float, Pair]]:
        """Return minus each pair's gain per image, with the pair."""
        scored: list[tuple[float, Pair]] = []
        for block in spans(len(pairs), 256):
            weights, bias = map(np.array, zip(*map(self._fit, pairs[block]), strict=True))
            slots = np.array([(self.slot[a], self.slot[b]) for a, b in pairs[block]])
            gains = self.likelihood.gains(slots, weights, bias).tolist()
            scored += [(-gain / self._size(pair), pair) for gain, pair in zip(gains, pairs[block], strict=True)]
        return scored

    def _fit(self, pair: Pair) -> tuple[np.ndarray, float]:
        if pair not in self.fits:
            rows = np.concatenate([self.members[node] for node in pair])
            g_sum = self.g_sum[self.slot[pair[0]]] + self.g_sum[self.slot[pair[1]]]
            self.fits[pair] = fit_mode(self.x[rows], self.y[rows], g_sum)
        return self.fits[pair]

    def _size(self, pair: Pair) -> int:
        return len(self.members[pair[0]]) + len(self.members[pair[1]])
