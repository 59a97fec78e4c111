"""The rule engine against R's inTrees and PyPI's sirus, each called if it is installed. One thread."""

import importlib.util
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import Row, Table, r_seconds, real_tables, rmse, seconds, simulate, with_peak_memory
from clearwood.rules import RuleSetRegressor
from clearwood.rules.methods import METHODS
from clearwood.spatial import GLSForestRegressor

HAS_SIRUS = importlib.util.find_spec("sirus") is not None
R_FOREST = """
X <- d[names(d) != 'y']
X[] <- lapply(X, function(x) findInterval(x, unique(quantile(x, 1:9 / 10)), left.open = TRUE))
forest <- randomForest(X, d$y, ntree = 1000, mtry = 3)"""
R_JOB = """
rules <- unique(extractRules(RF2List(forest), X, ntree = 1000, maxdepth = 3))
rules <- unique(pruneRule(getRuleMetric(rules, X, d$y), X, d$y, typeDecay = 1))
covers <- sapply(rules[, 'condition'], function(text) as.numeric(eval(parse(text = text))))
size <- as.numeric(rules[, 'len'])
RRF(covers, d$y, flagReg = 1, coefReg = 0.95 - 0.01 * size / max(size), mtry = ncol(covers) %/% 2,
    ntree = 1000, maxnodes = 10, replace = FALSE)"""


def their_sirus(**settings: Any) -> Any:
    from sirus import SirusRegressor

    return SirusRegressor(num_rules=10, random_state=0, **settings)


def filled(X: pd.DataFrame) -> pd.DataFrame:
    """sirus takes no missing values."""
    return X.fillna(X.median(numeric_only=True))


def intrees_speed(table: Table) -> Iterator[Row]:
    X, y = table.X[:135], table.y[:135]
    forest = GLSForestRegressor(n_estimators=1_000, n_quantiles=10, node_size=5, trend=None, random_state=0).fit(X, y)
    ours = seconds(RuleSetRegressor(forest, method="intrees", max_rules=30, random_state=0).fit, X, y)
    theirs = r_seconds(["inTrees", "randomForest", "RRF"], X.assign(y=y), R_FOREST, R_JOB)
    yield Row("1,000 Croatian trees from extraction to selection", "s", ours, "inTrees and RRF", theirs)


def compare(table: Table) -> Iterator[Row]:
    X = filled(table.X)
    models = {method: RuleSetRegressor(method=method, random_state=0) for method in METHODS}
    models["sirus"].set_params(max_conditions=2, n_estimators=10_000)
    models |= {"PyPI sirus": their_sirus()} if HAS_SIRUS else {}

    def held_out(model: Any, X: pd.DataFrame) -> float:
        y = table.y
        return rmse(
            [model.fit(X.iloc[train], y[train]).predict(X.iloc[test]) - y[test] for train, test in table.folds()]
        )

    error = {name: held_out(model, X) for name, model in models.items()}
    for method in METHODS:
        yield Row(
            f"{table.name}, ten rules by {method}", "RMSE", error[method], "PyPI sirus", error.get("PyPI sirus", np.nan)
        )
    full = held_out(RandomForestRegressor(300, max_features=1 / 3, n_jobs=2, random_state=0), pd.get_dummies(X))
    yield Row(f"{table.name}, ten rules by forward", "RMSE", error["forward"], "scikit-learn's forest", full)

    # Equal settings: 10,000 trees of depth 2, each on as many draws as ours takes.
    ours = seconds(models["sirus"].fit, X, table.y)
    draws = {"num_trees": 10_000, "sample_fraction": min(1, 5_000 / len(X))}
    yield Row(
        f"{table.name}, SIRUS",
        "s",
        ours,
        "PyPI sirus",
        seconds(their_sirus(**draws).fit, X, table.y, repeats=1) if HAS_SIRUS else np.nan,
    )


def large_list(rows: int, method: str) -> float:
    X, y = simulate(rows)
    model = RuleSetRegressor(method=method, n_estimators=1_000, random_state=0)
    model.fit(X[:200], y[:200])
    return seconds(model.fit, X, y, repeats=1)


def run() -> Iterator[Row]:
    for table in real_tables():
        yield from intrees_speed(table) if table.name == "Croatia" else ()
        yield from compare(table)
    for method in METHODS:
        (small, _), (large, memory) = (with_peak_memory(large_list, rows, method) for rows in (10_000, 100_000))
        yield Row(f"{method} on 1,000 trees, 10,000 rows", "s", small, "100,000 rows", large)
        yield Row(f"{method} on 1,000 trees, 100,000 rows", "GB", memory)
