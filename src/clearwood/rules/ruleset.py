"""A finished list of rules: it predicts, explains, prints and is stored. It does not import scikit-learn."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood import store
from clearwood.rules.conditions import Conditions
from clearwood.rules.covers import Target, cover, measure, unpack
from clearwood.rules.selection import importance
from clearwood.rules.weights import Weights
from clearwood.rules.wording import describe, tidy
from clearwood.trees.columns import Columns

KIND = "a rule set"


@dataclass
class RuleSet:
    """`freq`, `err` and `mean` are measured on the training rows; `classes` is None for a regression."""

    columns: Columns
    conditions: Conditions
    weights: Weights
    freq: np.ndarray
    err: np.ndarray
    mean: np.ndarray
    importance: np.ndarray
    classes: list[Any] | None = None

    @classmethod
    def of(
        cls, columns: Columns, conditions: Conditions, weights: Weights, matrix: np.ndarray, target: Target, seed: int
    ) -> Self:
        """Measure chosen rules and order them by importance. An ordered list keeps its order."""
        conditions = tidy(conditions, matrix)
        covers = cover(conditions, matrix)
        scores = importance(covers, target, seed)
        if weights.combine == "first":
            order = np.arange(len(covers))
            # Each rule is measured on the rows that reach it.
            covers[1:] &= ~np.bitwise_or.accumulate(covers[:-1])
        else:
            order = np.argsort(-scores, kind="stable")
        votes = np.append(weights.votes[order], weights.votes[-1]) if len(weights.votes) else weights.votes
        ordered = Weights(weights.combine, weights.base, weights.effects[order], votes)
        count, mean, error = measure(covers[order], target)
        return cls(columns, conditions[order], ordered, count / len(target), error, mean, scores[order])

    def fired(self, frame: pd.DataFrame) -> np.ndarray:
        """Return (rows, rules) of 0 and 1."""
        return unpack(cover(self.conditions, self.columns.encode(frame)), len(frame))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Return (rows, outputs): the response, or the classes' probabilities."""
        return self.weights.predict(self.fired(frame))

    def table(self) -> pd.DataFrame:
        """Return the rules in the layout of Golini, Patelli and Barber's Tables 2 and 3."""
        return pd.DataFrame(
            {
                "rule": np.arange(1, len(self.conditions) + 1),
                "len": self.conditions.lengths,
                "freq": self.freq,
                "err": self.err,
                "condition": pd.array([describe(condition, self.columns) for condition in self.conditions], "str"),
                "pred": self.mean[:, 0] if self.classes is None else np.array(self.classes)[self.mean.argmax(axis=1)],
                "impRF": self.importance,
            }
        )

    def explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return, for each row, the base (rule 0) and each rule that took part, with what it adds."""
        shares = np.column_stack([np.ones(len(frame)), self.weights.shares(self.fired(frame))])
        row, rule = np.nonzero(shares)
        adds = shares[row, rule, None] * np.vstack([self.weights.base, self.weights.effects])[rule]
        names = ["adds"] if self.classes is None else [f"adds to {label}" for label in self.classes]
        wording = np.array(["base", *self.table()["condition"]], object)[rule]
        return pd.DataFrame(
            {"row": frame.index[row], "rule": rule, "condition": wording} | dict(zip(names, adds.T, strict=True))
        )

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header, arrays = self.conditions.to_stored()
        header |= {"columns": asdict(self.columns), "combine": self.weights.combine, "classes": self.classes}
        arrays |= {name: getattr(self.weights, name) for name in ("base", "effects", "votes")}
        return header, arrays | {name: getattr(self, name) for name in ("freq", "err", "mean", "importance")}

    def save(self, path: Path) -> None:
        store.save(path, KIND, *self.to_stored())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_stored(*store.load(path, KIND))

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        weights = Weights(header["combine"], arrays["base"], arrays["effects"], arrays["votes"])
        measures = {name: arrays[name] for name in ("freq", "err", "mean", "importance")}
        return cls(
            Columns(**header["columns"]),
            Conditions.from_stored(header, arrays),
            weights,
            **measures,
            classes=header["classes"],
        )
