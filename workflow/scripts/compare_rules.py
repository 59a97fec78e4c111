import json
from pathlib import Path

from clearwood import stage


def compare_rules(
    *,
    stations: Path,
    results: Path,
    forests: str,
    fold: tuple[int, ...] = (0,),
    folds: int = 5,
    methods: tuple[str, ...] = ("forward", "intrees", "stel", "sirus", "rulefit", "node_harvest"),
    n_quantiles: tuple[int, ...] = (10,),
    max_rules: int = 10,
    n_estimators: int = 500,
    seed: int = 0,
) -> None:
    """Score every rule method on RF and on RF-GLS, on some folds.

    Parameters
    ----------
    results
        The JSON file to write.
    forests
        JSON with the settings of "rf" and "rf_gls", as fit_forest takes them.
    fold
        The folds to score, from 0.
    n_quantiles
        The numbers of quantiles at which to try the forests' cuts.
    """
    import itertools

    from clearwood.files import write_json
    from clearwood.parallel import progress
    from clearwood.rules.comparison import fold_result
    from clearwood.rules.estimators import RuleSetRegressor
    from clearwood.rules.stability import identities
    from clearwood.spatial.forest import GLSForestRegressor
    from clearwood.spatial.stations import Stations
    from clearwood.spatial.validation import assign_folds

    data, rows = Stations.load(stations), []
    assigned = assign_folds(data, "random", folds, seed)
    for own, count, (name, label) in progress(
        list(itertools.product(fold, n_quantiles, {"rf_gls": "RF-GLS", "rf": "RF"}.items())), "Forests"
    ):
        held = assigned == own
        X, y, new = data.X[~held], data.y[~held], data.X[held]
        settings = (
            data.spatial
            | json.loads(forests)[name]
            | {"n_estimators": n_estimators, "n_quantiles": count, "kriging": False}
        )
        forest = GLSForestRegressor(**settings, n_jobs=stage.threads(), random_state=seed).fit(X, y)
        for method in methods:
            rules = RuleSetRegressor(
                forest, method=method, max_rules=max_rules, n_quantiles=count, random_state=seed
            ).fit(X, y)
            names = identities(rules.ruleset_.conditions, rules.ruleset_.columns, data.X, count)
            scores = fold_result(data.y[held].to_numpy(), forest.predict(new), rules.predict(new), names)
            rows.append({"n_quantiles": count, "method": method, "forest": label, "fold": own} | scores)
    write_json(rows, results)


if __name__ == "__main__":
    stage.run(compare_rules)
