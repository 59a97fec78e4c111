"""The one revision of the top layers that makes any trunk interpretable."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from clearwood import store
from clearwood.cnn.templates import mask, templates
from clearwood.cnn.trunk import Trunk, set_weights, weights_of
from clearwood.cnn.winograd import Convolution

CHANNEL_DROPOUT = 0.3
LAYER_GAIN = 1.7
EMPTY_SCORE = -2.0
POOLS = {13: (3, 2), 17: (3, 3)}
"""Window and stride of the last pooling, by the side of the map, where they are not (2, 2)."""


class Top(NamedTuple):
    """The new layer's maps before the ReLU and after the mask, (images, cells * cells, filters), and their peaks."""

    response: Tensor
    masked: Tensor
    peak: Tensor
    peak_value: Tensor


class Head(nn.Module):
    """Everything above the trunk: a new masked 3 x 3 convolution, max pooling and three FC layers.

    Parameters
    ----------
    recipe
        "paper" masks the trunk's maps too. "parts" scales each of their cells to unit length instead.
        "ordinary" has no masks.
    """

    diamonds: Tensor
    centre: Tensor
    scale: Tensor
    gain: Tensor

    def __init__(self, filters: int, cells: int, classes: list[str], recipe: str, hidden: int, dropout: float) -> None:
        super().__init__()
        self.design: dict[str, Any] = {
            "filters": filters,
            "cells": cells,
            "classes": classes,
            "recipe": recipe,
            "hidden": hidden,
            "dropout": dropout,
        }
        self.cells, self.classes, self.recipe = cells, classes, recipe
        self.register_buffer("diamonds", templates(cells), persistent=False)
        self.register_buffer("centre", torch.zeros(filters))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("gain", torch.ones(()))
        self.conv = Convolution(filters, filters, 3, padding=1)
        self.pool = nn.MaxPool2d(*POOLS.get(cells, (2, 2)), ceil_mode=True)
        # The first FC layer's weight is a part shared by all places plus a part for each place. That spans
        # the same functions, but needs far fewer images to learn that a part counts wherever it is.
        self.anywhere = nn.Linear(filters, hidden)
        places = self.pool(torch.zeros(1, cells, cells)).numel()
        self.somewhere = nn.Parameter(torch.zeros(places * filters, hidden))
        self.rest = nn.Sequential(
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, len(classes)),
        )

    @torch.no_grad()
    def start_additive(self) -> None:
        """Give each class its own hidden units, switched on and joined by positive weights.

        Evidence for a class then only raises its units, so none flips when a part goes: parts add up to the score.
        """
        middle, last = (layer for layer in self.rest if isinstance(layer, nn.Linear))
        teams = min(last.out_features, last.in_features)
        self.anywhere.bias.fill_(1)
        for layer in (middle, last):
            to, of = (torch.arange(size, device=self.gain.device) % teams for size in layer.weight.shape)
            layer.weight.uniform_(0, 2 * LAYER_GAIN * teams / layer.in_features).mul_(to[:, None] == of)
            layer.bias.zero_()
        last.bias.fill_(EMPTY_SCORE - LAYER_GAIN**2)

    def inputs(self, trunk_maps: Tensor) -> Tensor:
        """Return what the new convolution sees."""
        if self.recipe == "parts":
            trunk_maps = functional.normalize((trunk_maps + 1e-4).sqrt(), dim=2)
        elif self.recipe == "paper":
            trunk_maps = mask(trunk_maps, trunk_maps.argmax(dim=1), self.diamonds)
        return (trunk_maps - self.centre) * self.scale

    def top(self, trunk_maps: Tensor) -> Top:
        if self.training and self.recipe == "parts":
            # Hiding channels keeps a detector from fitting the few training images that it grew from.
            trunk_maps = trunk_maps * (torch.rand_like(trunk_maps[:, :1]) >= CHANNEL_DROPOUT)
        response = flat(self.conv(self._square(self.inputs(trunk_maps))))
        peak_value, peak = response.detach().max(dim=1)
        maps = response.relu()
        return Top(response, maps if self.recipe == "ordinary" else mask(maps, peak, self.diamonds), peak, peak_value)

    def pooled(self, masked: Tensor) -> Tensor:
        """Return the input of the FC layers: the x of the decision-tree paper."""
        return flat(self.pool(self._square(masked)))

    def scores(self, pooled: Tensor) -> Tensor:
        """Return one logit per class."""
        return self.rest(
            self.anywhere(self.gain * pooled.sum(dim=1)) + self.gain * (pooled.flatten(1) @ self.somewhere)
        )

    def reliance(self) -> Tensor:
        """Return the length of each filter's weights in the first FC layer."""
        by_place = self.somewhere.unflatten(0, (-1, len(self.centre))).square().sum(dim=(0, 2))
        return (self.anywhere.weight.square().sum(dim=0) + by_place + 1e-12).sqrt()

    def _square(self, maps: Tensor) -> Tensor:
        return maps.unflatten(1, (self.cells, self.cells)).permute(0, 3, 1, 2)


class Network(nn.Module):
    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__()
        self.trunk, self.head = trunk, head

    def trunk_maps(self, crops: Tensor) -> Tensor:
        """Run the trunk. A CPU is fastest on a few images at a time, whose maps fit its cache."""
        pieces = [crops] if crops.is_cuda or torch.is_grad_enabled() else crops.split(self.trunk.cpu_batch)
        return flat(torch.cat([self.trunk(piece) for piece in pieces]))

    def on(self, device: torch.device) -> Self:
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def save(self, path: Path) -> None:
        header = {"trunk": self.trunk.design, "head": self.head.design, "centres": self.trunk.centres}
        store.save(path, "a network", header, weights_of(self))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        header, arrays = store.load(path, "a network")
        network = cls(Trunk(**header["trunk"]), Head(**header["head"]))
        set_weights(network, arrays)
        return network.eval()


def flat(maps: Tensor) -> Tensor:
    """Turn (images, filters, cells, cells) into (images, cells * cells, filters)."""
    return maps.permute(0, 2, 3, 1).flatten(1, 2)
