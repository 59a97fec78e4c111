from pathlib import Path
from typing import Literal

from clearwood import stage


def shorten_rules(
    *,
    stations: Path,
    rules: Path,
    table: list[Path],
    method: Literal["forward", "intrees", "stel", "sirus", "rulefit", "node_harvest"] = "forward",
    max_rules: int = 10,
    max_conditions: int = 3,
    seed: int = 0,
) -> None:
    """Learn one short list of rules from all stations, for reading and for new places.

    Parameters
    ----------
    rules
        The rule set to write.
    table
        Files for its table, ending in .csv, .md or .tex.
    """
    from clearwood.rules.estimators import RuleSetRegressor
    from clearwood.rules.export import write_rules
    from clearwood.spatial.stations import Stations

    data = Stations.load(stations)
    learnt = RuleSetRegressor(
        method=method, max_rules=max_rules, max_conditions=max_conditions, n_jobs=stage.threads(), random_state=seed
    )
    learnt.fit(data.X[data.predictors], data.y).set_params(n_jobs=None).save(rules)
    for path in table:
        write_rules(learnt.rules_.assign(adds=learnt.ruleset_.weights.effects[:, 0]), path)


if __name__ == "__main__":
    stage.run(shorten_rules)
