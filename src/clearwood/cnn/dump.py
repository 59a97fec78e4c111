"""Run a trained network, and reduce each image's top maps and gradients to one number per filter."""

from pathlib import Path

import numpy as np
import pyarrow.parquet
import torch
from torch import Tensor

from clearwood.arrays import ArrayRows, array_file
from clearwood.cnn.devices import batches, best_device
from clearwood.cnn.imageset import ImageSet
from clearwood.cnn.network import Head, Network, Top
from clearwood.cnn.rationales import SCHEMA, Rationales
from clearwood.errors import InputError
from clearwood.files import atomic
from clearwood.parallel import progress, spans

BATCH = 64


def observe(network: Network, batch: Tensor) -> tuple[np.ndarray, dict[str, Rationales]]:
    """Return the masked top maps, and each class's rationales, of uint8 crops or of their float16 trunk maps."""
    batch = batch.to(network.head.scale.device)
    with torch.no_grad():
        if batch.dtype == torch.uint8:
            # Rounding as training does gives a photograph the same answer with kept maps and without.
            batch = network.trunk_maps(batch).half()
        top = network.head.top(batch.float())
    return top.masked.half().cpu().numpy(), rationales_of(network.head, top, network.trunk.centres)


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


def dump(network: Network, images: ImageSet, source: ArrayRows, rationales: Path, maps: Path) -> None:
    """Write every image's rationales as Parquet, and its masked top maps as an array file.

    `source` holds the crops, or the trunk maps that training kept.
    """
    if len(source) != len(images.index):
        raise InputError(
            f"{source.path} holds {len(source)} images, but the image set has {len(images.index)}. "
            "Give files of one and the same run."
        )
    network.on(device := best_device())
    shape = len(source), network.trunk.cells**2, network.trunk.filters
    groups = spans(len(source), BATCH)
    with (
        array_file(maps, shape, np.float16) as append,
        atomic(rationales) as scratch,
        pyarrow.parquet.ParquetWriter(scratch, SCHEMA, use_dictionary=False) as writer,
    ):
        for rows, inputs in zip(progress(groups, "Dumping"), batches(source, groups, device), strict=True):
            masked, found = observe(network, inputs)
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
    for masked in batches(maps, [rows[span] for span in spans(len(rows), BATCH)], head.scale.device):
        x = head.pooled(masked.float())
        falls.append(
            torch.stack([head.scores(x * keep)[:, output] for keep in kept], dim=1).neg() + head.scores(x)[:, [output]]
        )
    return torch.cat(falls).numpy()
