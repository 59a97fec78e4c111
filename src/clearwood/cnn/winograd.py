"""Wide 3 x 3 convolutions on a CPU with a quarter of the products.

This is F(4 x 4, 3 x 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", which torch has
only on GPUs. In float32 it agrees with the direct sum to about five digits.
"""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

LEAST_CHANNELS = 128
"""With fewer, moving the tiles about costs more than the products saved."""


def _both_axes(rows: list[list[float]]) -> Tensor:
    return torch.kron(*[torch.tensor(rows, dtype=torch.float64)] * 2).float()


_TILE = _both_axes(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_KERNEL = _both_axes(
    [[1 / 4, 0, 0], [-1 / 6] * 3, [-1 / 6, 1 / 6, -1 / 6], [1 / 24, 1 / 12, 1 / 6], [1 / 24, -1 / 12, 1 / 6], [0, 0, 1]]
)
_BACK = _both_axes([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])


class Convolution(nn.Conv2d):
    """A `Conv2d` that takes the short cut wherever it applies."""

    _frozen: tuple[int, Tensor] | None = None

    def forward(self, maps: Tensor) -> Tensor:
        plain = (self.kernel_size, self.stride, self.padding, self.groups) == ((3, 3), (1, 1), (1, 1), 1)
        if not (plain and maps.is_cpu and self.in_channels >= LEAST_CHANNELS):
            return super().forward(maps)
        images, channels, height, width = maps.shape
        down, across = -(-height // 4), -(-width // 4)
        padded = functional.pad(maps.permute(0, 2, 3, 1), (0, 0, 1, 4 * across - width + 1, 1, 4 * down - height + 1))
        tiles = padded.unfold(1, 6, 4).unfold(2, 6, 4).permute(4, 5, 0, 1, 2, 3).reshape(36, -1)
        products = torch.bmm((_TILE @ tiles).view(36, -1, channels), self._kernels())
        blocks = (_BACK @ products.view(36, -1)).view(4, 4, images, down, across, -1).permute(2, 3, 0, 4, 1, 5)
        whole = blocks.reshape(images, 4 * down, 4 * across, -1)[:, :height, :width]
        return (whole + cast(Tensor, self.bias)).permute(0, 3, 1, 2)

    def _kernels(self) -> Tensor:
        """Return the transformed weights, (36, inputs, outputs). Those of a frozen layer are kept."""
        if self._frozen and not self.weight.requires_grad and self._frozen[0] == self.weight._version:
            return self._frozen[1]
        kernels = (_KERNEL @ self.weight.permute(2, 3, 0, 1).reshape(9, -1)).view(36, self.out_channels, -1).mT
        self._frozen = None if self.weight.requires_grad else (self.weight._version, kernels)
        return kernels
