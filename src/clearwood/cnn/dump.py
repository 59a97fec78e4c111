"""Run a trained network, and reduce each image's top maps and gradients to one number per filter."""

from pathlib import Path

import numpy as np
import pyarrow.parquet
import torch
from torch import Tensor

from clearwood.arrays import ArrayRows, array_file
from clearwood.cnn.devices import batches, best_device, mixed_precision
from clearwood.cnn.imageset import ImageSet
from clearwood.cnn.network import Head, Network, Top
from clearwood.cnn.rationales import SCHEMA, Rationales
from clearwood.files import atomic
from clearwood.parallel import progress, spans

BATCH = 64


def observe(network: Network, crops: Tensor) -> tuple[np.ndarray, dict[str, Rationales]]:
    """Return the masked top maps of uint8 crops, and their rationales for each class."""
    device = network.head.scale.device
    with torch.no_grad():
        with mixed_precision(device):
            trunk_maps = network.trunk_maps(crops.to(device, non_blocking=True))
        top = network.head.top(trunk_maps.float())
    return top.masked.cpu().numpy(), rationales_of(network.head, top, network.trunk.centres)


def rationales_of(head: Head, top: Top, centres: np.ndarray) -> dict[str, Rationales]:
    x = head.pooled(top.masked).detach().requires_grad_()
    with torch.enable_grad():
        scores = head.scores(x)
        gradients = [torch.autograd.grad(score.sum(), x, retain_graph=True)[0] for score in scores.T]
    row, column = np.divmod(top.peak.cpu().numpy(), head.cells)
    found = {}
    for name, score, gradient in zip(head.classes, scores.T, gradients, strict=True):
        tensors = score, x.sum(dim=1), gradient.mean(dim=1), (gradient * x).sum(dim=1), top.peak_value
        arrays = [tensor.detach().cpu().numpy() for tensor in tensors] + list(centres[[column, row]].astype(np.float32))
        found[name] = Rationales(x.shape[1], *arrays)
    return found


def dump(network: Network, images: ImageSet, pixels: ArrayRows, rationales: Path, maps: Path) -> None:
    """Write every image's rationales as Parquet, and its masked top maps as an array file."""
    network.on(best_device())
    shape = len(pixels), network.trunk.cells**2, network.trunk.filters
    groups = spans(len(pixels), BATCH)
    with (
        array_file(maps, shape, np.float16) as append,
        atomic(rationales) as scratch,
        pyarrow.parquet.ParquetWriter(scratch, SCHEMA) as writer,
    ):
        for rows, crops in zip(groups, progress(batches(pixels, groups), "Dumping"), strict=True):
            masked, found = observe(network, crops)
            append(masked)
            for name, batch in found.items():
                writer.write_table(batch.table(name, images.index.iloc[rows]))


@torch.no_grad()
def score_falls(head: Head, maps: ArrayRows, rows: np.ndarray, category: str, members: np.ndarray) -> np.ndarray:
    """Return how far each image's score falls when a part's filters are zeroed: (rows, parts).

    `members` is (parts, filters), true where the filter belongs to the part.
    """
    kept, output = torch.from_numpy(~members), head.classes.index(category)
    falls = []
    for masked in batches(maps, [rows[span] for span in spans(len(rows), BATCH)]):
        x = head.pooled(masked.float())
        falls.append(
            torch.stack([head.scores(x * keep)[:, output] for keep in kept], dim=1).neg() + head.scores(x)[:, [output]]
        )
    return torch.cat(falls).numpy()
