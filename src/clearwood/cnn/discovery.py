"""Find part detectors in a trunk's maps, without landmarks, to start the new layer from.

Left to the filter loss alone, most filters go silent or crowd on the head. Here many candidates grow from
random cells of the positives. Those are kept that peak once per image, hold their distance from the other
parts, and do not sit where many chosen ones already do.
"""

import torch
from torch import Tensor

CANDIDATES_PER_FILTER = 3
ROUNDS = 9
RIDGE = 4.0
STEADINESS_WEIGHT = 0.1
CROWDING_WEIGHT = 0.45
SAME_PLACE = 0.11
OTHER_PLACE = 0.24
FIRING_SHARE = 0.6
FALSE_FIRING_SHARE = 0.1


def discover(positives: Tensor, negatives: Tensor, count: int, cells: int) -> tuple[Tensor, Tensor]:
    """Return weights, (count, channels), and biases of detectors for centred (images, cells ** 2, channels) maps."""
    everything = torch.cat([positives, negatives]).flatten(0, 1)
    covariance = everything.T @ everything / len(everything)
    ridge = (RIDGE * covariance.diag().mean() + 1e-12) * torch.eye(len(covariance), device=covariance.device)
    whiten = torch.linalg.inv(covariance + ridge)

    def detectors(prototypes: Tensor) -> Tensor:
        weights = prototypes @ whiten
        return weights / ((weights @ covariance * weights).sum(dim=1, keepdim=True) + 1e-12).sqrt()

    objectness = positives @ whiten @ (positives.mean(dim=(0, 1)) - negatives.mean(dim=(0, 1)))
    on_object = (objectness >= objectness.quantile(0.4, dim=1, keepdim=True)).flatten().float()
    seeds = torch.multinomial(on_object, CANDIDATES_PER_FILTER * count, replacement=True)
    weights = detectors(positives.flatten(0, 1)[seeds])
    for _ in range(ROUNDS):
        value, cell = _peaks(positives, weights)
        best = value.topk(max(1, len(value) // 2), dim=0).indices
        places = best * positives.shape[1] + cell.gather(0, best)
        weights = detectors(torch.nn.functional.embedding_bag(places.T, positives.flatten(0, 1), mode="mean"))

    steps = torch.arange(cells, device=positives.device) / cells
    grid = torch.cartesian_prod(steps, steps)
    weights = weights[_choose(positives, weights, count, torch.cdist(grid, grid))]
    threshold = torch.maximum(
        _peaks(positives, weights)[0].quantile(1 - FIRING_SHARE, dim=0),
        _peaks(negatives, weights)[0].quantile(1 - FALSE_FIRING_SHARE, dim=0),
    )
    return weights, -threshold


def _peaks(maps: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    values, cells = zip(*((block @ weights.T).max(dim=1) for block in maps.split(8)), strict=True)
    return torch.cat(values), torch.cat(cells)


def _choose(positives: Tensor, weights: Tensor, count: int, apart: Tensor) -> list[int]:
    value, cell = _peaks(positives, weights)
    far = apart >= OTHER_PLACE
    elsewhere = [
        (weights @ maps.T).where(far[peak], -torch.inf).amax(dim=1) for maps, peak in zip(positives, cell, strict=True)
    ]
    margin = (value - torch.stack(elsewhere)).mean(dim=0)

    clearest = margin.topk(max(1, len(margin) // 4)).indices
    strongest = value.topk(max(2, len(value) // 3), dim=0).indices.T
    wander = torch.stack(
        [
            apart[cell[images, own, None], cell[images][:, clearest]].std(dim=0).mean()
            for own, images in enumerate(strongest)
        ]
    )
    quality = _standardise(margin) - STEADINESS_WEIGHT * _standardise(wander)

    near = (apart <= SAME_PLACE).float()
    crowding = torch.zeros_like(quality)
    chosen = []
    for _ in range(count):
        chosen.append(best := int((quality - CROWDING_WEIGHT * crowding.log1p()).argmax()))
        quality[best] = -torch.inf
        crowding += near[cell[:, best]].gather(1, cell).mean(dim=0) ** 2
    return chosen


def _standardise(values: Tensor) -> Tensor:
    return ((values - values.mean()) / values.std()).nan_to_num()
