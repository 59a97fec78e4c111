"""Candidate conditions as the workflow's stages hand them on."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from clearwood import store
from clearwood.rules.conditions import Conditions
from clearwood.rules.covers import Target
from clearwood.trees.columns import Columns


@dataclass
class Candidates:
    """Conditions with the encoded training rows on which they are judged."""

    columns: Columns
    conditions: Conditions
    matrix: np.ndarray
    y: np.ndarray

    @property
    def target(self) -> Target:
        return Target.numbers(self.y)

    def save(self, path: Path) -> None:
        header, arrays = self.conditions.to_stored()
        store.save(
            path,
            "candidate rules",
            header | {"columns": asdict(self.columns)},
            arrays | {"matrix": self.matrix, "y": self.y},
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = store.load(path, "candidate rules")
        return cls(Columns(**header["columns"]), Conditions.from_stored(header, arrays), arrays["matrix"], arrays["y"])
