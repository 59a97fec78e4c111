"""Training and dumping, from image files, against a plain float32 PyTorch loop on the same network and device."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from benchmarks.common import Row, seconds
from clearwood.arrays import ArrayRows
from clearwood.cnn.datasets import folder as folders
from clearwood.cnn.datasets import synthetic
from clearwood.cnn.devices import best_device
from clearwood.cnn.dump import dump
from clearwood.cnn.imageset import ImageSet, prepare
from clearwood.cnn.network import Head, Network, flat
from clearwood.cnn.templates import match_loss
from clearwood.cnn.training import Settings, train
from clearwood.cnn.trunk import Trunk
from clearwood.cnn.weights import pretrained_trunk
from clearwood.cnn.winograd import Convolution

EPOCHS = 4


def plain_batches(files: list[Path]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for start in range(0, len(files), 32):
        batch = files[start : start + 32]
        crops = np.array(
            [Image.open(file).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR) for file in batch]
        )
        targets = torch.tensor([[file.parent.name == "bird"] for file in batch])
        yield torch.from_numpy(crops).to(best_device()), targets.to(best_device())


def plain_maps(trunk: Trunk, crops: torch.Tensor) -> torch.Tensor:
    return flat(trunk.layers((crops.permute(0, 3, 1, 2).contiguous() - trunk.mean) / trunk.std))


def plain_train(network: Network, files: list[Path]) -> None:
    """Train the layers that ours does: all on a GPU, and the head on a CPU."""
    head = network.head
    network.trunk.requires_grad_(torch.cuda.is_available())
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4)
    for _ in range(EPOCHS):
        for crops, targets in plain_batches(files):
            top = head.top(plain_maps(network.trunk, crops))
            loss = functional.binary_cross_entropy_with_logits(head.scores(head.pooled(top.masked)), targets.float())
            (loss + match_loss(top.response, top.peak, head.diamonds, targets.expand_as(top.peak))).backward()
            optimiser.step()
            optimiser.zero_grad()


def plain_dump(network: Network, files: list[Path]) -> None:
    for crops, _ in plain_batches(files):
        with torch.no_grad():
            x = network.head.pooled(network.head.top(plain_maps(network.trunk, crops)).masked)
        network.head.scores(x.requires_grad_()).sum().backward()
        (x * x.grad).sum(dim=1).cpu()


def compare(name: str, count: int, folder: Path) -> Iterator[Row]:
    for sample in synthetic.read(count, 0).samples:
        (photos := folder / "photos" / (sample.label or "negatives")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.source()).resize((500, 375)).save(photos / f"{sample.name}.jpg")
    listing = folders.read(folder / "photos", ["bird"])
    trunk = pretrained_trunk(name, None, folder)
    made = {}
    plain = Network(Trunk(**trunk.design), Head(trunk.filters, trunk.cells, ["bird"], "parts", 128, 0.3)).to(
        best_device()
    )
    plain.trunk.load_state_dict(trunk.state_dict())
    plain_dump(plain, [listing.samples[0].source])

    def crop() -> None:
        prepare(listing, folder / "pixels.npy", test_share=0.25, seed=0, threads=torch.get_num_threads()).save(
            folder / "images"
        )

    cropping = seconds(crop, repeats=1)
    images, pixels = ImageSet.load(folder / "images"), ArrayRows(folder / "pixels.npy")
    kept, outputs = folder / "trunk_maps.npy", (folder / "dump.parquet", folder / "maps.npy")
    training = seconds(
        lambda: made.update(network=train(trunk, images, pixels, Settings(epochs=EPOCHS), folder, kept)), repeats=1
    )
    dumping = seconds(dump, made["network"], images, ArrayRows(kept) or pixels, *outputs, repeats=1)
    fresh_dump = seconds(dump, made["network"], images, pixels, *outputs, repeats=1)

    files = [sample.source for sample in listing.samples]
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(images.index["train"]))
    with mock.patch.object(Convolution, "forward", torch.nn.Conv2d.forward):
        their_training = seconds(plain_train, plain, [files[row] for row in shuffled], repeats=1)
        their_dump = seconds(plain_dump, plain.eval(), files, repeats=1)
    where = f"{name} on {best_device()}, {torch.get_num_threads()} thread(s), {2 * count} images"
    yield Row(
        f"{where}: files to dump, with {EPOCHS} epochs",
        "s",
        cropping + training + dumping,
        "plain loop",
        their_training + their_dump,
    )
    yield Row(f"{where}: the dump alone, from the files", "s", cropping + fresh_dump, "plain loop", their_dump)


def run() -> Iterator[Row]:
    for name, count in {"resnet18": 160, "vgg16": 48}.items():
        with tempfile.TemporaryDirectory() as folder:
            yield from compare(name, 2_000 if torch.cuda.is_available() else count, Path(folder))
