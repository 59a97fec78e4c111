from pathlib import Path

from clearwood import stage

FORESTS = ("RF-GLS", "RF")


def evaluate_rules(
    *,
    stations: Path,
    extracted: list[Path],
    pruned: list[Path],
    selected: list[Path],
    table2: list[Path],
    table3: list[Path],
    summary: Path,
) -> None:
    """Write the spatial paper's Tables 2 and 3, and count and score each forest's rules.

    Parameters
    ----------
    extracted
        Like --pruned and --selected, give it twice: for RF-GLS, then for RF.
    table2
        Files for RF-GLS's first ten rules, ending in .csv, .md or .tex.
    table3
        The same for RF.
    """
    import pandas as pd

    from clearwood.files import write_csv
    from clearwood.rules.candidates import Candidates
    from clearwood.rules.export import write_rules
    from clearwood.rules.ruleset import RuleSet
    from clearwood.spatial.stations import Stations
    from clearwood.spatial.validation import accuracy

    data, lists = Stations.load(stations), [RuleSet.load(path) for path in selected]
    for rules, paths in zip(lists, (table2, table3), strict=True):
        for path in paths:
            write_rules(rules.table().head(10), path)
    counts = {
        "forest": FORESTS,
        "distinct": [len(Candidates.load(path).conditions) for path in extracted],
        "pruned": [len(Candidates.load(path).conditions) for path in pruned],
        "selected": [len(rules.conditions) for rules in lists],
        "shared": len(set(lists[0].conditions) & set(lists[1].conditions)),
        "var_explained": [
            accuracy(data.y[data.test], rules.predict(data.X[data.test])[:, 0])["var_explained"] for rules in lists
        ],
    }
    write_csv(pd.DataFrame(counts), summary)


if __name__ == "__main__":
    stage.run(evaluate_rules)
