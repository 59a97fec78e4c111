"""How alike the lists of ten folds are, for the default method and for PyPI's sirus if it is installed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from benchmarks.common import Row, real_tables
from benchmarks.rules import HAS_SIRUS, filled, their_sirus
from clearwood.rules import RuleSetRegressor
from clearwood.rules.conditions import Atom, Conditions
from clearwood.rules.stability import identities, stability
from clearwood.trees.columns import Columns

SHUFFLES = 5


def names_of_rules(model: Any, X: pd.DataFrame) -> set[str]:
    if isinstance(model, RuleSetRegressor):
        return identities(model.ruleset_.conditions, model.ruleset_.columns, X, 10)
    columns = Columns.of(X)

    def atom(one: Any) -> Atom:
        if levels := columns.levels[one.feature]:
            return Atom(one.feature, "in", levels=tuple(map(levels.index, one.value)))
        return Atom(one.feature, "<=" if one.op == "<" else ">", one.value)

    return identities(Conditions.of(tuple(map(atom, rule.conditions)) for rule in model.rules_), columns, X, 10)


def overlap(model: Any, X: pd.DataFrame, y: np.ndarray, shuffle: int) -> float:
    folds = KFold(10, shuffle=True, random_state=shuffle).split(X)
    return stability([names_of_rules(model.fit(X.iloc[train], y[train]), X) for train, _ in folds])


def run() -> Iterator[Row]:
    for table in real_tables():
        X, rows = filled(table.X), []
        for shuffle in range(SHUFFLES):
            ours = overlap(RuleSetRegressor(random_state=0), X, table.y, shuffle)
            theirs = overlap(their_sirus(), X, table.y, shuffle) if HAS_SIRUS else np.nan
            rows.append(Row(f"{table.name}, shuffle {shuffle}", "Dice", ours, "PyPI sirus", theirs))
            yield rows[-1]
        ours, theirs = np.mean([(row.ours, row.theirs) for row in rows], axis=0)
        yield Row(f"{table.name}, mean of the shuffles", "Dice", ours, "PyPI sirus", theirs)
