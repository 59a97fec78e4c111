"""Feed whichever device there is."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from clearwood.arrays import ArrayRows


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches(source: ArrayRows, groups: Sequence[Any], device: torch.device) -> Iterator[Tensor]:
    """Read groups of rows onto a device. A GPU is still at work on one group while the next is read."""
    for batch in DataLoader(source, None, sampler=groups, pin_memory=device.type == "cuda"):  # type: ignore[arg-type]
        yield batch.to(device)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 on GPUs that have it in hardware; it needs no loss scaling."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
