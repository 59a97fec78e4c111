from dataclasses import replace
from pathlib import Path
from typing import Literal

from clearwood import stage


def prune_rules(
    *, extracted: Path, pruned: Path, max_decay: float = 0.05, decay: Literal["relative", "absolute"] = "relative"
) -> None:
    """Drop the comparisons that each rule can do without, and keep the distinct results.

    Parameters
    ----------
    pruned
        The file to write.
    max_decay
        The most by which dropping a comparison may raise a rule's error.
    """
    from clearwood.rules.candidates import Candidates
    from clearwood.rules.pruning import prune

    rules = Candidates.load(extracted)
    shorter = prune(rules.conditions, rules.matrix, rules.target, max_decay, decay).conditions
    replace(rules, conditions=shorter.distinct()).save(pruned)


if __name__ == "__main__":
    stage.run(prune_rules)
