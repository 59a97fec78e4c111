"""Drop the atoms that a rule can do without, as in Deng, "Interpreting Tree Ensembles with inTrees"."""

from typing import NamedTuple, Self

import numpy as np

from clearwood.rules.conditions import NONE, Conditions, close_gaps, distinct_rows
from clearwood.rules.covers import Target, atom_covers, intersect, measure


class Pruned(NamedTuple):
    """Conditions, each with the class that it had before pruning (0 for a numeric response)."""

    conditions: Conditions
    own_class: np.ndarray

    def distinct(self) -> Self:
        first = distinct_rows(np.column_stack([self.conditions.ids, self.own_class]))[0]
        return type(self)(self.conditions[first], self.own_class[first])


def prune(
    conditions: Conditions, matrix: np.ndarray, target: Target, max_decay: float = 0.05, decay: str = "relative"
) -> Pruned:
    """Go through each rule's atoms from last to first, dropping those that cost at most `max_decay`.

    The cost is the rise over the unpruned rule's error: "absolute", or "relative" to that error. As in R, class
    errors count to three decimals. Conditions that cover no row are left out, and duplicates stay.
    """
    atoms = atom_covers(conditions, matrix)
    start = measure(intersect(atoms, conditions.ids), target)
    ids, first, own_class = (
        values[start.count > 0] for values in (conditions.ids, start.error, start.mean.argmax(axis=1))
    )
    first = first.round(3) if target.is_class else first
    floor = 1e-6 * (1 if target.is_class else target.values.var())
    allowed = max_decay * (np.maximum(first, floor) if decay == "relative" else np.ones(len(ids)))
    for place in reversed(range(ids.shape[1])):
        rules = np.flatnonzero((ids[:, place] != NONE) & ((ids != NONE).sum(axis=1) > 1))
        shorter = ids[rules]
        shorter[:, place] = NONE
        found = measure(intersect(atoms, shorter), target)
        error = (1 - found.mean[np.arange(len(rules)), own_class[rules]]).round(3) if target.is_class else found.error
        ids[rules[error - first[rules] <= allowed[rules]], place] = NONE
    return Pruned(Conditions(conditions.atoms, close_gaps(ids)), own_class)
