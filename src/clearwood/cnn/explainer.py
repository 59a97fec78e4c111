"""Explain new photographs with a stored network and tree."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np
import pandas as pd
import torch

from clearwood.cnn.devices import best_device
from clearwood.cnn.dump import BATCH, observe
from clearwood.cnn.naming import Parts
from clearwood.cnn.network import Network
from clearwood.cnn.photos import list_photos, read_crop
from clearwood.cnn.study import Study
from clearwood.errors import InputError
from clearwood.modes.tree import ModeTree
from clearwood.parallel import progress, spans, thread_map


@dataclass
class Explainer:
    network: Network
    tree: ModeTree
    parts: Parts
    category: str

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Load a class's folder of results, such as results/cnn/synthetic/all/resnet18/bird."""
        folder = Path(folder).absolute()
        if not (tree := folder / "tree.exact.safetensors").exists():
            raise InputError(
                f"{tree} does not exist. Give a folder results/cnn/DATASET/GROUP/NETWORK/CLASS of a finished run."
            )
        return cls.from_files(folder.parent / "network.safetensors", tree, folder / "parts.json", unquote(folder.name))

    @classmethod
    def from_files(cls, network: Path, tree: Path, parts: Path, category: str) -> Self:
        return cls(Network.load(network).on(best_device()), ModeTree.load(tree), Parts.load(parts), category)

    def explain(self, photos: str | Path | Iterable[str | Path], pictures: str | Path | None = None) -> pd.DataFrame:
        """Return each photograph's score, top mode and parts' shares, and draw it into the folder `pictures`.

        `photos` are files or folders. Each is taken whole, so crop it to the object as the training images were.
        """
        files = [
            file
            for path in ([photos] if isinstance(photos, str | Path) else photos)
            for file in list_photos(Path(path))
        ]
        blocks = []
        for rows in progress(spans(len(files), BATCH), "Explaining"):
            crops = np.array(thread_map(lambda file: read_crop(file)[0], files[rows], torch.get_num_threads()))
            maps, dumped = observe(self.network, torch.from_numpy(crops))
            study = Study(
                self.tree,
                self.parts,
                pd.DataFrame({"name": map(str, files[rows]), "train": False}),
                dumped[self.category],
            )
            table = study.paths(steps=1).drop(columns=["images", "step", "node", "size"])
            table.insert(2, "positive", table["score"] > 0)
            if pictures is not None:
                from clearwood.report.cnn_figures import explanation
                from clearwood.report.drawing import save

                table["picture"] = [
                    f"{number}-{file.stem[:100]}.png" for number, file in enumerate(files[rows], rows.start + 1)
                ]
                for image, row in table.iterrows():
                    save(
                        explanation(study, image, row, crops[image], maps[image], self.network.trunk.centres),
                        Path(pictures) / row["picture"],
                    )
            blocks.append(table)
        return pd.concat(blocks, ignore_index=True)
