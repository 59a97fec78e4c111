"""One class's stored tree together with its images: what tables and figures of explanations are made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from clearwood.cnn.imageset import ImageSet
from clearwood.cnn.naming import Parts
from clearwood.cnn.rationales import Rationales
from clearwood.modes.tree import ModeTree


@dataclass
class Study:
    """`index` (names and splits) and `dumped` hold the same images; `rows` are their places in the image set."""

    tree: ModeTree
    parts: Parts
    index: pd.DataFrame
    dumped: Rationales

    def __post_init__(self) -> None:
        self.x, self.g = self.dumped.vectors(self.tree.method, self.tree.extras_["scale"])
        self.rows, self.train = self.index.index.to_numpy(), np.flatnonzero(self.index["train"])

    @classmethod
    def load(cls, tree: Path, rationales: Path, images: Path, parts: Path, category: str) -> Self:
        """Load the positives of a class."""
        index = ImageSet.load(images).index.query("label == @category")
        return cls(
            ModeTree.load(tree), Parts.load(parts), index, Rationales.load(rationales, category)[index.index.to_numpy()]
        )

    def describe(self, nodes: np.ndarray | None = None) -> pd.DataFrame:
        """Describe the top modes, numbered from 1, or the given nodes."""
        table = self.tree.describe(self.x[self.train], self.g[self.train], self.parts.of_filter, nodes)
        table.insert(0, "mode", table.index + 1)
        return table

    def paths(self, steps: int | None = None) -> pd.DataFrame:
        """Return every image's steps down the tree, indexed by the image's position here."""
        table = self.tree.explain(self.x, self.g, self.dumped.score, self.parts.of_filter, steps)
        image = table.pop("image").to_numpy()
        about = {
            "image": self.index["name"].to_numpy()[image],
            "images": np.where(self.index["train"], "train", "test")[image],
            "score": self.dumped.score[image],
            "mode": self.tree.route(self.x, self.g)[image] + 1,
        }
        return pd.concat([pd.DataFrame(about), table], axis=1).set_axis(image)

    def typical(self, node: int, count: int) -> np.ndarray:
        """Return the node's own images that lie nearest its direction."""
        members = self.train[self.tree.hierarchy_.members(node)]
        return members[
            np.argsort(-self.tree.signatures(self.x[members], self.g[members]) @ self.tree.modes_.direction[node])[
                :count
            ]
        ]

    def sightings(self, image: int) -> dict[str, tuple[float, float]]:
        """Return, for each part that fires in an image, where its largest contributor peaks."""
        sizes = {name: np.abs(self.dumped.contribution[image]) * marks for name, marks in self.parts.members.items()}
        best = {name: size.argmax() for name, size in sizes.items() if size.any()}
        return {name: (self.dumped.peak_x[image, f], self.dumped.peak_y[image, f]) for name, f in best.items()}
