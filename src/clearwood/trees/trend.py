"""An additive trend, fitted by ridge before a forest: by GLS, given a whitener."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import sparray

from clearwood.trees.columns import Columns

KINDS = ["linear", "ranks"]
LEAST_ROWS = 5
MOST_LEVELS = 30
REACH = 0.5
"""How far past its training range a linear term goes on, as a share of that range."""


@dataclass(frozen=True)
class Term:
    """A piecewise-linear function of one column, flat beyond its knots."""

    column: int
    knots: list[float]
    values: list[float]
    if_missing: float

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        x = matrix[:, self.column]
        return np.where(np.isnan(x), self.if_missing, np.interp(x, self.knots, self.values))


@dataclass(frozen=True)
class Trend:
    """`kind` is "linear", "ranks" (linear in each column's quantile, which tames outliers) or None."""

    kind: str | None
    terms: list[Term]
    intercept: float = 0.0

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return sum((term(matrix) for term in self.terms), np.full(len(matrix), self.intercept))

    def times(self, factor: float) -> Self:
        return replace(
            self, terms=[_rescale(term, 0, factor) for term in self.terms], intercept=factor * self.intercept
        )

    @classmethod
    def unfitted(cls, kind: str, matrix: np.ndarray, columns: Columns, predictors: list[int]) -> Self:
        """Return one term per numeric column, common level and common gap, each standardised on `matrix`."""
        terms = []
        for column in predictors:
            for term in _terms(kind, column, matrix[:, column], columns.levels[column] is not None):
                if np.ptp(values := term(matrix)) > 0:
                    terms.append(_rescale(term, values.mean(), 1 / values.std()))
        return cls(kind, terms)

    def design(self, matrix: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(matrix)), *(term(matrix) for term in self.terms)])

    def fit(self, matrix: np.ndarray, y: np.ndarray, whitener: sparray) -> tuple[Self, float]:
        """Weight the terms, with the penalty of least leave-one-out error on the whitened rows; return that too."""
        design, target = whitener @ self.design(matrix), whitener @ y
        level = design[:, 0] / np.linalg.norm(design[:, 0])
        rest, remainder = (v - np.multiply.outer(level, level @ v) for v in (design[:, 1:], target))
        spectrum, axes = np.linalg.eigh(rest.T @ rest)
        rotated = rest @ axes
        squares, projections = rotated**2, remainder @ rotated

        def error(penalty: float) -> float:
            leverage = level**2 + squares @ (1 / (spectrum + penalty))
            return np.mean(((remainder - rotated @ (projections / (spectrum + penalty))) / (1 + 1e-9 - leverage)) ** 2)

        penalty = min((spectrum.mean() if self.terms else 1) * np.logspace(-4, 1, 16), key=error)
        weights = axes @ (projections / (spectrum + penalty))
        intercept = level @ (target - design[:, 1:] @ weights) / (level @ design[:, 0])
        terms = [_rescale(term, 0, weight) for term, weight in zip(self.terms, weights, strict=True)]
        return replace(self, terms=terms, intercept=float(intercept)), error(penalty)


def best_trend(unfitted: list[Trend], matrix: np.ndarray, y: np.ndarray, whitener: sparray) -> Trend:
    """Fit each, and return the one of least leave-one-out error."""
    return min((trend.fit(matrix, y, whitener) for trend in unfitted), key=lambda fit: fit[1])[0]


def _terms(kind: str, column: int, x: np.ndarray, categorical: bool) -> list[Term]:
    present = x[~np.isnan(x)]
    terms = [Term(column, [0.0], [0.0], 1.0)] if len(x) - len(present) >= LEAST_ROWS else []
    if categorical:
        counts = np.bincount(present.astype(int))
        common = [int(k) for k in np.argsort(-counts, kind="stable")[:MOST_LEVELS] if counts[k] >= LEAST_ROWS]
        terms += [Term(column, [k - 1, k, k + 1], [0, 1, 0], counts[k] / len(present)) for k in common]
    elif len(present) and (span := np.ptp(present)):
        if kind == "ranks":
            knots = np.unique(np.quantile(present, np.linspace(0, 1, 21)))
        else:
            knots = np.array([present.min() - REACH * span, present.max() + REACH * span])
        values = np.linspace(0, 1, len(knots))
        terms.append(Term(column, knots.tolist(), values.tolist(), float(np.interp(np.median(present), knots, values))))
    return terms


def _rescale(term: Term, centre: float, factor: float) -> Term:
    values = [float((value - centre) * factor) for value in (*term.values, term.if_missing)]
    return replace(term, values=values[:-1], if_missing=values[-1])
