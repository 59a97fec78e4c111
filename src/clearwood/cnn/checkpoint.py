"""Keep training's state on disk, so that a killed or pre-empted job goes on from its last epoch."""

import hashlib
import logging
import shutil
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from clearwood import store
from clearwood.cnn.trunk import set_weights, weights_of

logger = logging.getLogger(__name__)

INTERVAL = 20
"""Seconds of training that must lie between two checkpoints."""


class Checkpoint:
    """A folder named after all that decides the training. What other trainings left in `scratch` is deleted."""

    def __init__(self, scratch: Path, identity: object, start: dict[str, np.ndarray]) -> None:
        digest = hashlib.sha256(repr(identity).encode())
        for array in start.values():
            digest.update(array.tobytes())
        self.folder = scratch / f"training-{digest.hexdigest()[:16]}"
        for stale in set(scratch.glob("training-*")) - {self.folder}:
            shutil.rmtree(stale)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._path, self._saved = self.folder / "state.safetensors", -np.inf

    def offer(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer, epochs: int) -> None:
        """Store the state after `epochs` epochs, unless the last checkpoint is fresh."""
        if time.monotonic() - self._saved < INTERVAL:
            return
        moments = optimiser.state_dict()["state"]
        arrays = {f"{index}/{key}": value.cpu().numpy() for index in moments for key, value in moments[index].items()}
        store.save(self._path, "a checkpoint", {"epochs": epochs}, arrays | weights_of(network))
        self._saved = time.monotonic()

    def restore(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
        """Load the stored state, if there is one, and return the number of epochs that are done."""
        if not self._path.exists():
            return 0
        header, arrays = store.load(self._path, "a checkpoint")
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for name in [name for name in arrays if "/" in name]:
            index, key = name.split("/")
            value = torch.from_numpy(arrays.pop(name))
            # The fused optimiser needs each moment laid out like its parameter.
            moments[int(index)][key] = torch.empty_like(parameters[int(index)]).copy_(value) if value.ndim else value
        set_weights(network, arrays)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        logger.info("Resuming after epoch %d", header["epochs"])
        return header["epochs"]
