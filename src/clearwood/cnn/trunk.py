"""A pretrained network up to the ReLU of its last convolution, built from a plain list of layers."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from clearwood import store
from clearwood.cnn.photos import SIDE
from clearwood.cnn.winograd import Convolution

Layer = dict[str, Any]
"""`type` is conv, relu, pool, lrn or residual. Paddings run top, bottom, left, right."""


class Trunk(nn.Module):
    """Maps uint8 crops, (images, SIDE, SIDE, 3), to feature maps, (images, filters, cells, cells).

    Parameters
    ----------
    side
        The input size that the layers expect.
    mean, std
        Per channel, on the 0 to 255 scale.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, layers: list[Layer], side: int, mean: list[float], std: list[float]) -> None:
        super().__init__()
        self.design: dict[str, Any] = {"layers": layers, "side": side, "mean": mean, "std": std}
        self.layers = _build(layers).requires_grad_(False)
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), persistent=False)

        self.filters, self.cells, stride, first = 3, side, 1, 0.5
        for layer in _main_path(layers):
            size, (before, after, _, _) = layer["size"], layer["pad"]
            self.filters = layer.get("outputs", self.filters)
            self.cells = (self.cells + before + after - size) // layer["stride"] + 1
            first += ((size - 1) / 2 - before) * stride
            stride *= layer["stride"]
        self.centres = (first + stride * np.arange(self.cells)) / side
        """Where each row or column of cells looks, from 0 to 1 across the crop."""
        self.cpu_batch = 1 if layers[0]["stride"] == 1 else 8

    def forward(self, crops: Tensor) -> Tensor:
        images = (crops.permute(0, 3, 1, 2) - self.mean) / self.std
        if self.design["side"] != SIDE:
            images = functional.interpolate(images, size=self.design["side"], mode="bilinear")
        return self.layers(images)

    def save(self, path: Path) -> None:
        store.save(path, "a pretrained trunk", {"trunk": self.design}, weights_of(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = store.load(path, "a pretrained trunk")
        trunk = cls(**header["trunk"])
        set_weights(trunk, arrays)
        return trunk


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    module.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})


class _Residual(nn.Module):
    def __init__(self, body: list[Layer], skip: list[Layer]) -> None:
        super().__init__()
        self.body, self.skip = _build(body), _build(skip)

    def forward(self, maps: Tensor) -> Tensor:
        return self.body(maps).add_(self.skip(maps))


def _build(layers: list[Layer]) -> nn.Sequential:
    modules: list[nn.Module] = []
    for layer in layers:
        top, bottom, left, right = layer.get("pad", (0, 0, 0, 0))
        if len({top, bottom, left, right}) > 1:
            # Zeros also suit max pooling, whose input here is never negative.
            modules.append(nn.ZeroPad2d((left, right, top, bottom)))
            top = 0
        match layer["type"]:
            case "conv":
                shape = layer["inputs"], layer["outputs"], layer["size"]
                modules.append(Convolution(*shape, stride=layer["stride"], padding=top, groups=layer["groups"]))
            case "relu":
                modules.append(nn.ReLU(inplace=True))
            case "pool":
                modules.append(nn.MaxPool2d(layer["size"], layer["stride"], padding=top))
            case "lrn":
                window, offset, scale, power = layer["param"]
                modules.append(nn.LocalResponseNorm(int(window), alpha=scale * window, beta=power, k=offset))
            case "residual":
                modules.append(_Residual(layer["body"], layer["skip"]))
    return nn.Sequential(*modules)


def _main_path(layers: list[Layer]) -> list[Layer]:
    """Return the convolutions and poolings in order, without those on skip connections."""
    nested = ([layer] if "size" in layer else _main_path(layer.get("body", [])) for layer in layers)
    return [layer for group in nested for layer in group]
