"""How a list of rules predicts, and the fits that give additive rules their effects."""

from dataclasses import dataclass

import numpy as np

from clearwood.rules.covers import Target

PENALTIES = np.logspace(-2, 2, 17)


@dataclass
class Weights:
    """A prediction is `base` plus what the fired rules add.

    Attributes
    ----------
    combine
        "sum": every fired rule adds its effect. "logit": the same, on the log-odds of classes. "first": only
        the first fired rule does. "average": the effects are averaged by `votes`, with the base's own last.
    base, effects
        (outputs,) and (rules, outputs). A regression has one output, and classes have one each.
    """

    combine: str
    base: np.ndarray
    effects: np.ndarray
    votes: np.ndarray

    def shares(self, fired: np.ndarray) -> np.ndarray:
        """Return how much of each rule's effect each row gets, from (rows, rules) of 0 and 1."""
        if self.combine == "first":
            return fired * (fired.cumsum(axis=1) == 1) * 1.0
        if self.combine == "average":
            votes = fired * self.votes[:-1]
            return votes / (votes.sum(axis=1, keepdims=True) + self.votes[-1])
        return fired * 1.0

    def predict(self, fired: np.ndarray) -> np.ndarray:
        """Return (rows, outputs): the response, or the classes' probabilities."""
        total = self.base + self.shares(fired) @ self.effects
        if self.combine != "logit":
            return total
        odds = np.exp(total - total.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def additive(base: np.ndarray, effects: np.ndarray, combine: str = "sum") -> Weights:
    return Weights(combine, base, effects, np.empty(0))


def fit_additive(fired: np.ndarray, target: Target) -> Weights:
    """Fit a ridge with the penalty of least leave-one-out error or, for classes, a logistic regression."""
    mean = target.values.mean(axis=0)
    if not fired.shape[1]:
        return additive(mean, np.empty((0, len(mean))))
    if target.is_class:
        return _fit_logistic(fired, target)
    centred, y = fired - fired.mean(axis=0), target.values[:, 0] - mean
    axes, lengths, back = np.linalg.svd(centred, full_matrices=False)
    kept = lengths[:, None] ** 2 / (lengths[:, None] ** 2 + PENALTIES)
    errors = (y[:, None] - axes @ (kept * (y @ axes)[:, None])) / (1 - 1 / len(y) - axes**2 @ kept)
    penalty = PENALTIES[np.argmin((errors**2).sum(axis=0))]
    effects = back.T @ (lengths / (lengths**2 + penalty) * (y @ axes))
    return additive(mean - fired.mean(axis=0) @ effects, effects[:, None])


def _fit_logistic(fired: np.ndarray, target: Target) -> Weights:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=3, max_iter=1_000).fit(fired, target.values.argmax(axis=1))
    table = np.vstack([model.intercept_, model.coef_.T])
    if table.shape[1] == 1:
        table = np.column_stack([-table, table]) / 2
    return additive(table[0], table[1:], "logit")
