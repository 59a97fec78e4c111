"""One engine for every method: extract candidates from a node table, let the method choose, measure the list."""

import numpy as np

from clearwood.rules import learners
from clearwood.rules.covers import Target, cover, unpack
from clearwood.rules.extraction import COMMONEST, by_frequency, extract
from clearwood.rules.forward import forward
from clearwood.rules.leanings import leaning_for
from clearwood.rules.pruning import prune
from clearwood.rules.ruleset import RuleSet
from clearwood.rules.weights import fit_additive
from clearwood.trees.columns import Columns
from clearwood.trees.nodes import NodeTable

METHODS = ("forward", "intrees", "stel", "sirus", "rulefit", "node_harvest")


def learn(
    method: str,
    nodes: NodeTable,
    columns: Columns,
    matrix: np.ndarray,
    target: Target,
    *,
    max_rules: int,
    max_conditions: int,
    n_quantiles: int,
    seed: int,
    smoothed: np.ndarray | None = None,
) -> RuleSet:
    """Return at most `max_rules` rules. "forward" chooses for `smoothed`, a forest's fit, if that is given."""
    gaps = np.isnan(matrix).any(axis=0)
    if method in ("intrees", "stel"):
        candidates = extract(nodes, columns, gaps, max_conditions).distinct()
        candidates, own_class = prune(
            candidates, matrix, target, decay="absolute" if target.is_class else "relative"
        ).distinct()
        candidates = candidates.distinct() if method == "intrees" else candidates
    elif method == "forward":
        leaning = leaning_for(extract(nodes, columns, gaps, max_conditions, prefixes=True), matrix, n_quantiles)
        candidates = leaning.candidates
    else:
        most = 30 * max_rules if method == "sirus" else COMMONEST
        candidates, _ = by_frequency(extract(nodes, columns, gaps, max_conditions, prefixes=True), most)
    covers, lengths = cover(candidates, matrix), candidates.lengths

    match method:
        case "forward":
            chosen = forward(covers, leaning, target.values, smoothed, max_rules)
            weights = fit_additive(unpack(covers[chosen], len(target)), target)
        case "intrees":
            chosen, weights = learners.intrees(covers, lengths, target, max_rules, seed)
        case "stel":
            chosen, weights = learners.stel(covers, lengths, own_class, target, max_rules)
        case "sirus":
            chosen, weights = learners.sirus(covers, target, max_rules)
        case "rulefit":
            chosen, weights = learners.rulefit(covers, target, max_rules)
        case "node_harvest":
            chosen, weights = learners.node_harvest(covers, target, max_rules)
    return RuleSet.of(columns, candidates[chosen], weights, matrix, target, seed)
