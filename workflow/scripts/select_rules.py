from pathlib import Path

from clearwood import stage


def select_rules(*, pruned: Path, selected: Path, trees: int = 1000, threshold: float = 0.1, seed: int = 0) -> None:
    """Select rules with a regularised random forest, rank them, and fit their effects.

    Parameters
    ----------
    selected
        The rule set to write.
    threshold
        The least importance of a selected rule, as a share of the greatest.
    """
    from clearwood.rules.candidates import Candidates
    from clearwood.rules.covers import cover
    from clearwood.rules.learners import intrees
    from clearwood.rules.ruleset import RuleSet

    rules = Candidates.load(pruned)
    chosen, weights = intrees(
        cover(rules.conditions, rules.matrix), rules.conditions.lengths, rules.target, None, seed, trees, threshold
    )
    RuleSet.of(rules.columns, rules.conditions[chosen], weights, rules.matrix, rules.target, seed).save(selected)


if __name__ == "__main__":
    stage.run(select_rules)
