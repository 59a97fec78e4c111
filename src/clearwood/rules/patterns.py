"""Sets of atoms that often go with one outcome among a forest's rules."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from clearwood.rules.conditions import Condition


class Pattern(NamedTuple):
    """The share of all rules with these atoms and this outcome, and their share among those with the atoms."""

    condition: Condition
    outcome: Hashable
    support: float
    confidence: float


def frequent_patterns(
    conditions: Iterable[Condition],
    outcomes: Iterable[Hashable],
    min_support: float = 0.01,
    min_confidence: float = 0.5,
    max_length: int = 3,
) -> list[Pattern]:
    """Return the patterns of up to `max_length` atoms, by falling support and confidence, then by length."""
    rules = Counter(zip(conditions, outcomes, strict=True))
    alone: Counter[Condition] = Counter()
    together: Counter[tuple[Condition, Hashable]] = Counter()
    for (condition, outcome), count in rules.items():
        for length in range(1, max_length + 1):
            for atoms in itertools.combinations(sorted(set(condition)), length):
                alone[atoms] += count
                together[atoms, outcome] += count
    total = rules.total()
    patterns = (
        Pattern(atoms, outcome, count / total, count / alone[atoms]) for (atoms, outcome), count in together.items()
    )
    kept = (found for found in patterns if found.support >= min_support and found.confidence >= min_confidence)
    return sorted(kept, key=lambda found: (-found.support, -found.confidence, len(found.condition)))
