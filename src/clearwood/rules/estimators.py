"""The scikit-learn estimators for rule sets."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from clearwood import store
from clearwood.errors import InputError
from clearwood.parallel import single_threaded_blas
from clearwood.rules.covers import Target, cover, measure
from clearwood.rules.export import write_rules
from clearwood.rules.extraction import extract
from clearwood.rules.methods import METHODS, learn
from clearwood.rules.patterns import frequent_patterns
from clearwood.rules.ruleset import KIND, RuleSet
from clearwood.rules.sources import TREE_ROWS, read_sklearn, shallow_trees, smooth
from clearwood.rules.wording import describe
from clearwood.trees.columns import Columns
from clearwood.trees.cuts import Cuts
from clearwood.trees.nodes import NodeTable
from clearwood.trees.sampling import tree_seeds
from clearwood.trees.validation import (
    as_frame,
    check_choice,
    check_counts,
    restore_inputs,
    stored_inputs,
    training_data,
)


class _RuleSetEstimator(BaseEstimator):
    """A short list of rules drawn from a forest. `X` may hold text, categories and missing values.

    A missing value, or a level not seen in training, fails every comparison that does not say "or missing".

    Parameters
    ----------
    forest
        A GLSForestRegressor, or a scikit-learn tree, forest or gradient boosting. A fitted one is read as it
        is; otherwise a copy is fitted. None grows shallow trees here.
    method
        "forward", "intrees", "stel", "sirus", "rulefit" or "node_harvest".
    max_rules, max_conditions
        Hard caps on the rules, and on the comparisons in each.
    n_estimators, n_quantiles
        For the trees grown here: how many, and the quantiles at which they may cut. "forward" also prices any
        forest's thresholds by these quantiles.

    Attributes
    ----------
    rules_ : DataFrame
        Columns rule, len, freq, err, condition, pred and impRF.
    """

    def __init__(
        self,
        forest: Any = None,
        *,
        method: str = "forward",
        max_rules: int = 10,
        max_conditions: int = 3,
        n_estimators: int = 4_000,
        n_quantiles: int = 10,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.forest = forest
        self.method = method
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.n_estimators = n_estimators
        self.n_quantiles = n_quantiles
        self.n_jobs = n_jobs
        self.random_state = random_state

    @single_threaded_blas()
    def fit(self, X: Any, y: Any) -> Self:
        check_choice("method", self.method, METHODS)
        check_counts(self, max_rules=1, max_conditions=1, n_estimators=1, n_quantiles=2)
        frame, y, target = self._training_data(X, y)
        seeds = tree_seeds(self.random_state, self.n_estimators)
        nodes, columns, matrix, smoothed = self._trees(frame, y, target, seeds)
        sizes = {"max_rules": self.max_rules, "max_conditions": self.max_conditions, "n_quantiles": self.n_quantiles}
        self.ruleset_ = learn(
            self.method, nodes, columns, matrix, target, **sizes, seed=int(seeds[0]), smoothed=smoothed
        )
        self.ruleset_.classes = np.unique(y).tolist() if target.is_class else None
        self._expose()
        return self

    def explain(self, X: Any) -> pd.DataFrame:
        """Return, for each row of `X`, the base (rule 0) and the rules that fired, with what each added.

        The additions sum to the prediction. For classes they are log-odds with the methods "forward",
        "intrees" and "rulefit", and probabilities with the others.
        """
        check_is_fitted(self)
        return self.ruleset_.explain(as_frame(self, X, fitting=False))

    def export(self, path: str | Path) -> None:
        """Write `rules_` as CSV, Markdown or LaTeX, by the suffix .csv, .md or .tex."""
        check_is_fitted(self)
        write_rules(self.rules_, path)

    def save(self, path: str | Path) -> None:
        """Store the rules as safetensors, without the forest that they came from."""
        check_is_fitted(self)
        header, arrays = self.ruleset_.to_stored()
        inputs = stored_inputs(self)
        inputs["parameters"]["forest"] = None
        store.save(path, KIND, header | inputs, arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        header, arrays = store.load(path, KIND)
        if (header["classes"] is not None) != issubclass(cls, ClassifierMixin):
            raise InputError(f"{path} is not a {cls.__name__}. Load it with the other rule set class.")
        names = header["columns"]["names"]  # The workflow stores bare rule sets, with no estimator's parameters.
        estimator = restore_inputs(cls, {"parameters": {}, "features": len(names), "feature_names": names} | header)
        estimator.ruleset_ = RuleSet.from_stored(header, arrays)
        estimator._expose()
        return estimator

    def patterns(self, X: Any, y: Any, min_support: float = 0.01, min_confidence: float = 0.5) -> pd.DataFrame:
        """Return inTrees' frequent patterns: comparisons that many of the forest's rules share, with their outcome.

        The outcome of a numeric response is its "low", "middle" or "high" third. This needs no `fit`.
        """
        frame, y, target = clone(self)._training_data(X, y)
        nodes, columns, matrix, _ = self._trees(frame, y, target, tree_seeds(self.random_state, self.n_estimators))
        names = np.unique(y) if target.is_class else np.array(["low", "middle", "high"])
        if not target.is_class:
            target = Target.classes(np.searchsorted(np.quantile(y, [1 / 3, 2 / 3], method="closest_observation"), y))
        rules = extract(nodes, columns, np.isnan(matrix).any(axis=0), self.max_conditions)
        count, shares, _ = measure(cover(rules, matrix), target)
        found = frequent_patterns(
            rules[count > 0], names[shares[count > 0].argmax(axis=1)].tolist(), min_support, min_confidence
        )
        rows = [
            (len(one.condition), one.support, one.confidence, describe(one.condition, columns), one.outcome)
            for one in found
        ]
        return pd.DataFrame(rows, columns=["len", "sup", "conf", "condition", "pred"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.ruleset_.predict(as_frame(self, X, fitting=False))

    def _expose(self) -> None:
        self.rules_ = self.ruleset_.table()
        if self.ruleset_.classes is not None:
            self.classes_ = np.array(self.ruleset_.classes)

    def _training_data(self, X: Any, y: Any) -> tuple[pd.DataFrame, np.ndarray, Target]:
        frame, y = training_data(self, X, y, numeric=not isinstance(self, ClassifierMixin), least=2)
        if not isinstance(self, ClassifierMixin):
            return frame, y, Target.numbers(y)
        y = np.array(y.tolist()) if y.dtype == object else y
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"y holds only one class, {classes[0]!r}. Rules need two or more.")
        return frame, y, Target.classes(codes)

    def _trees(
        self, frame: pd.DataFrame, y: np.ndarray, target: Target, seeds: np.ndarray
    ) -> tuple[NodeTable, Columns, np.ndarray, np.ndarray | None]:
        """Return the trees, the columns and table that their splits refer to, and a smoothed response if it helps."""
        columns = Columns.of(frame, target.values[:, target.values.var(axis=0).argmax()])
        forest, nodes, responses = self._fitted_forest(frame, y, columns), None, target.values
        if hasattr(forest, "model_") and forest.trend_:
            # Its trees hold only what the trend left over, so trees grown on its whole mean stand in for them.
            responses = forest.model_.mean(forest.model_.encode(frame)[0], self.n_jobs)[:, None]
        elif hasattr(forest, "model_"):
            nodes, columns = forest.model_.plain_nodes(), forest.model_.columns
        elif forest is not None:
            nodes = read_sklearn(forest)
        matrix = columns.encode(frame)
        smooths = self.method == "forward" and not target.is_class and len(y) <= TREE_ROWS
        if nodes is None or smooths:
            cuts = Cuts.of(matrix, self.n_quantiles, columns.levels)
        nodes = nodes or shallow_trees(cuts, responses, self.max_conditions, seeds, self.n_jobs)
        return nodes, columns, matrix, smooth(cuts, columns, matrix, responses, seeds, self.n_jobs) if smooths else None

    def _fitted_forest(self, frame: pd.DataFrame, y: np.ndarray, columns: Columns) -> Any:
        forest = self.forest.estimator if isinstance(self.forest, FrozenEstimator) else self.forest
        if forest is None:
            return None
        ours = "trend" in forest.get_params()
        try:
            check_is_fitted(forest)
        except NotFittedError:
            forest = clone(forest)
            if forest.get_params().get("random_state", 0) is None:
                forest.set_params(random_state=self.random_state)
            return forest.set_params(trend=None).fit(frame, y) if ours else forest.fit(columns.encode(frame), y)
        theirs = list(getattr(forest, "feature_names_in_", columns.names))
        if forest.n_features_in_ != len(columns.names) or (
            theirs != columns.names and hasattr(self, "feature_names_in_")
        ):
            raise InputError(
                f"The forest was fitted on other columns than X has, {columns.names}. Give it the same table."
            )
        if not ours and any(columns.levels):
            raise InputError("A fitted scikit-learn forest saw only numbers. Pass X encoded as it was for that forest.")
        return forest


class RuleSetRegressor(RegressorMixin, _RuleSetEstimator):
    __doc__ = _RuleSetEstimator.__doc__

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)[:, 0]


class RuleSetClassifier(ClassifierMixin, _RuleSetEstimator):
    __doc__ = _RuleSetEstimator.__doc__

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._outputs(X).clip(0, 1)

    def predict(self, X: Any) -> np.ndarray:
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]
