"""Feed whichever device there is."""

from typing import Any

import torch
from torch.utils.data import DataLoader

from clearwood.arrays import ArrayRows


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches(source: ArrayRows, groups: list[Any]) -> DataLoader:
    """Read groups of rows as tensors. For a GPU, other processes read ahead into pinned memory."""
    on_gpu = torch.cuda.is_available()
    workers = min(4, torch.get_num_threads()) if on_gpu else 0
    return DataLoader(source, None, sampler=groups, num_workers=workers, pin_memory=on_gpu)  # type: ignore[arg-type]


def mixed_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 on GPUs that have it in hardware; it needs no loss scaling."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
