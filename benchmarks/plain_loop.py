"""The peer of our training and dump: the loops that a researcher would write, in float32 with torch's defaults."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from clearwood.cnn.devices import best_device
from clearwood.cnn.network import Head, Network, Top, flat
from clearwood.cnn.templates import match_loss
from clearwood.cnn.trunk import Trunk
from clearwood.cnn.winograd import Convolution

Batches = Iterable[tuple[Tensor, Tensor]]


class Photos(Dataset):
    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        crop = Image.open(self.files[row]).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR)
        return np.array(crop), np.array([self.files[row].parent.name == "bird"])


def loader(files: list[Path]) -> DataLoader:
    """For a GPU, eight other processes decode the photographs."""
    on_gpu = torch.cuda.is_available()
    return DataLoader(Photos(files), 32, num_workers=8 * on_gpu, pin_memory=on_gpu, persistent_workers=on_gpu)


def network_on(trunk: Trunk) -> Network:
    network = Network(trunk, Head(trunk.filters, trunk.cells, ["bird"], "parts", 128, 0.3))
    for layer in network.modules():
        if isinstance(layer, Convolution):
            layer.__class__ = nn.Conv2d
    return network.to(best_device())


def train(network: Network, batches: Batches, epochs: int) -> None:
    """Train the layers that ours does: all on a GPU, and the head on a CPU."""
    head = network.train().head
    network.trunk.requires_grad_(torch.cuda.is_available())
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4)
    for _ in range(epochs):
        for crops, targets in batches:
            top, targets = _top(network, crops), targets.to(best_device(), non_blocking=True)
            loss = functional.binary_cross_entropy_with_logits(head.scores(head.pooled(top.masked)), targets.float())
            (loss + match_loss(top.response, top.peak, head.diamonds, targets.expand_as(top.peak))).backward()
            optimiser.step()
            optimiser.zero_grad()
    loss.item()  # Wait for a GPU to finish.


def dump(network: Network, batches: Batches) -> None:
    """Compute each filter's contribution. Unlike our dump, this writes nothing."""
    head = network.eval().head
    for crops, _ in batches:
        with torch.no_grad():
            x = head.pooled(_top(network, crops).masked)
        head.scores(x.requires_grad_()).sum().backward()
        (x * x.grad).sum(dim=1).cpu()


def _top(network: Network, crops: Tensor) -> Top:
    trunk, images = network.trunk, crops.to(best_device(), non_blocking=True).permute(0, 3, 1, 2).contiguous()
    return network.head.top(flat(trunk.layers((images - trunk.mean) / trunk.std)))
