"""Fine-tune the revised network: all layers on a GPU, the head alone on cached trunk maps on a CPU."""

import logging
import math
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from clearwood.arrays import ArrayRows, array_file
from clearwood.cnn.checkpoint import Checkpoint
from clearwood.cnn.devices import batches, best_device, mixed_precision
from clearwood.cnn.discovery import discover
from clearwood.cnn.imageset import ImageSet
from clearwood.cnn.network import Head, Network
from clearwood.cnn.templates import filter_loss, match_loss
from clearwood.cnn.trunk import Trunk, weights_of
from clearwood.digest import code_digest
from clearwood.errors import InputError
from clearwood.files import atomic
from clearwood.parallel import progress, spans

logger = logging.getLogger(__name__)

DISCOVERY_IMAGES = 400
LEAST_STEPS = 80
LEAST_SIGNAL = 15.0
"""The FC layers' input is amplified to this length if it starts shorter, as when a class has few filters."""
RATES = {"somewhere": 2.0, "conv": 0.3, "trunk": 0.01}
"""Multiples of the learning rate. The new filters and the trunk start well, and should move little."""
WEIGHT_DECAY = 0.05
PUBLISHED_LOSS_WEIGHT = 1e5
MATCH_WEIGHT = 2.0
RELIANCE_WEIGHT = 0.006
PRUNING_WEIGHT = 0.05
PRUNED_SHARE = 0.6


@dataclass(frozen=True)
class Settings:
    """How to train; `config.yaml` explains each entry."""

    recipe: str = "parts"
    layers: str = "auto"
    epochs: int | None = None
    batch_size: int = 32
    learning_rate: float = 0.002
    filter_weight: float = 1.0
    hidden: int = 128
    dropout: float = 0.3
    seed: int = 0


def train(
    trunk: Trunk, images: ImageSet, pixels: ArrayRows, settings: Settings, scratch: Path, keep: Path | None = None
) -> Network:
    """Train one logistic output per class. A run that was killed resumes from what it left in `scratch`.

    `keep` gets a frozen trunk's maps of every image, which spare the dump most of its work. It has no rows if the
    trunk was trained too.
    """
    device = best_device()
    whole = settings.layers == "all" or (settings.layers == "auto" and device.type == "cuda")
    logger.info("Training %s on %s", "all layers" if whole else "the head", device)
    rows = np.flatnonzero(images.index["train"])
    labels = images.index["label"].to_numpy()[rows]
    targets = torch.tensor(labels[:, None] == np.array(images.classes), dtype=torch.float32, device=device)
    identity = asdict(settings), whole, trunk.design, code_digest(Path(__file__)), images.index.to_numpy().tolist()
    checkpoint = Checkpoint(scratch, identity, weights_of(trunk))

    torch.manual_seed(settings.seed)
    head = Head(trunk.filters, trunk.cells, images.classes, settings.recipe, settings.hidden, settings.dropout)
    network = Network(trunk.requires_grad_(whole), head).on(device)
    cached = _cache_maps(network, pixels, 0 if whole else len(pixels), checkpoint.folder / "maps.npy")
    source = pixels if whole else cached

    def trunk_maps(batch: Tensor) -> Tensor:
        return network.trunk_maps(batch) if whole else batch.float()

    def sample(chosen: Tensor, count: int = DISCOVERY_IMAGES) -> Tensor:
        drawn = rows[np.random.default_rng(settings.seed).permutation(chosen.nonzero()[:, 0].cpu().numpy())[:count]]
        groups = [drawn[span] for span in spans(len(drawn), 32)]
        return torch.cat([trunk_maps(batch) for batch in batches(source, groups, device)])

    optimiser = _optimiser(network, settings.learning_rate)
    first = checkpoint.restore(network, optimiser)
    if not first:
        with torch.no_grad():
            for place, positive in enumerate(targets.T.bool()):
                _initialise(head, place, sample(positive), sample(~positive))
            if head.recipe == "parts":
                head.start_additive()
            signal = head.pooled(head.eval().top(sample(targets.any(dim=1), 64)).masked).sum(dim=1).norm(dim=1).mean()
            head.gain.copy_((LEAST_SIGNAL / signal).clamp(1, 100))

    network.train()
    steps = math.ceil(len(rows) / settings.batch_size)
    epochs = settings.epochs or max(3, math.ceil(LEAST_STEPS / steps))
    for epoch in progress(range(first, epochs), "Training"):
        # Seeding by epoch makes a resumed run equal to an unbroken one.
        rng = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(rng.integers(2**62)))
        groups = np.array_split(rng.permutation(len(rows)), steps)
        total = torch.zeros((), device=device)
        feed = batches(source, [rows[group] for group in groups], device)
        for step, (group, batch) in enumerate(zip(groups, feed, strict=True)):
            _set_rates(optimiser, (epoch * steps + step + 0.5) / (epochs * steps))
            with mixed_precision(device):
                loss = _loss(head, trunk_maps(batch), targets[group], settings.filter_weight / (epoch + 1))
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            total += loss.detach()
        logger.info("Epoch %d: loss %.4f", epoch + 1, total / steps)
        if not total.isfinite():
            raise InputError(f"Training diverged in epoch {epoch + 1}. Lower `cnn.train_cnn.learning_rate`.")
        checkpoint.offer(network, optimiser, epoch + 1)
    if keep:
        with atomic(keep) as target:
            shutil.move(cached.path, target)
    return network.eval()


@torch.no_grad()
def _cache_maps(network: Network, pixels: ArrayRows, count: int, path: Path) -> ArrayRows:
    if not path.exists():
        feed = batches(pixels, groups := spans(count, 32), network.head.scale.device)
        with array_file(path, (count, network.trunk.cells**2, network.trunk.filters), np.float16) as append:
            for crops in progress(feed, "Running the trunk", total=len(groups)):
                append(network.trunk_maps(crops).half().cpu().numpy())
    return ArrayRows(path)


def _initialise(head: Head, place: int, positives: Tensor, negatives: Tensor) -> None:
    """Standardise the head's input and, for the recipe "parts", start one class's filters as detectors."""
    if place == 0:
        seen = head.inputs(torch.cat([positives, negatives]))
        head.centre.copy_(seen.mean(dim=(0, 1)))
        head.scale.copy_(1 / ((seen - head.centre).square().mean().sqrt() + 1e-12))
    if head.recipe == "parts":
        own = slice(place, None, len(head.classes))
        kernels, biases = discover(head.inputs(positives), head.inputs(negatives), len(head.centre[own]), head.cells)
        head.conv.weight[own] = kernels
        head.conv.bias[own] = biases  # type: ignore[index]


def _loss(head: Head, trunk_maps: Tensor, targets: Tensor, filter_weight: float) -> Tensor:
    top = head.top(trunk_maps)
    loss = functional.binary_cross_entropy_with_logits(head.scores(head.pooled(top.masked)).float(), targets)
    if head.recipe == "paper":
        masked_layers = [top.response.relu(), *[trunk_maps * head.scale] * trunk_maps.requires_grad]
        return loss + filter_weight * PUBLISHED_LOSS_WEIGHT * sum(
            filter_loss(maps, head.diamonds) for maps in masked_layers
        )
    if head.recipe == "parts":
        own = targets[:, torch.arange(top.peak.shape[1], device=targets.device) % targets.shape[1]].bool()
        loss = loss + filter_weight * MATCH_WEIGHT * match_loss(top.response, top.peak, head.diamonds, own)
        # A score that rests on few filters has a short explanation. The strongest are mostly spared, or a long
        # training would leave only one part.
        reliance = head.reliance()
        weakest = reliance.topk(int(PRUNED_SHARE * len(reliance)), largest=False).values
        return loss + RELIANCE_WEIGHT * reliance.sum() + PRUNING_WEIGHT * weakest.sum()
    return loss


def _optimiser(network: Network, rate: float) -> torch.optim.Optimizer:
    head = network.head
    groups = [
        {"params": [*head.anywhere.parameters(), *head.rest.parameters()], "top": rate},
        {"params": [head.somewhere], "top": rate * RATES["somewhere"]},
        {"params": list(head.conv.parameters()), "top": rate * RATES["conv"], "weight_decay": 0},
        {"params": list(network.trunk.parameters()), "top": rate * RATES["trunk"], "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)


def _set_rates(optimiser: torch.optim.Optimizer, done: float) -> None:
    """Warm up over the first tenth of training, then fall linearly to zero."""
    for group in optimiser.param_groups:
        group["lr"] = group["top"] * min(done / 0.1, (1 - done) / 0.9)
