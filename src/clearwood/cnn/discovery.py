"""Find part detectors in a trunk's maps, without landmarks, to start the new layer from.

Left to the filter loss alone, most filters go silent or crowd on the head. Here many candidates grow from
random cells of the positives, each at its own distance from the clearest part, the anchor. Those are kept that
peak once per image, hold their distance from the other parts, and do not sit where many chosen ones already do.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

CANDIDATES_PER_FILTER = 3
FREE_ROUNDS = 3
TETHERED_ROUNDS = 7
TETHER = 0.2
"""Straying this far from its usual distance to the anchor costs a candidate one deviation of its response."""
VISIBLE_SHARE = 0.6
RIDGE = 4.0
OBJECT_WEIGHT = 0.7
SURROUND_WEIGHT = 0.7
STEADINESS_WEIGHT = 0.3
CROWDING_WEIGHT = 0.45
RING_WEIGHT = 0.75
SAME_RING = 0.08
SAME_PLACE = 0.11
OTHER_PLACE = 0.24
FALSE_FIRING_SHARE = 0.1


class Sightings(NamedTuple):
    """Each detector's peak in each positive, (images, detectors)."""

    value: Tensor
    cell: Tensor

    def clearest(self, share: float = VISIBLE_SHARE) -> Tensor:
        """Return, for each detector, the images in which it peaks highest."""
        return self.value.topk(min(len(self.value), 2 + int(share * len(self.value))), dim=0).indices

    def usual(self, by_cell: Tensor) -> Tensor:
        """Return the median of an (images, cells ** 2) map at each detector's clear peaks."""
        return by_cell.gather(1, self.cell).gather(0, self.clearest()).median(dim=0).values


def discover(positives: Tensor, negatives: Tensor, count: int, cells: int) -> tuple[Tensor, Tensor]:
    """Return (count, channels, 3, 3) kernels and their biases, for centred (images, cells ** 2, channels) maps."""
    search = _Search(positives, negatives, cells)
    seen = search.look(weights := search.seeds(CANDIDATES_PER_FILTER * count))
    for _ in range(FREE_ROUNDS - 1):
        seen = search.look(weights := search.refit(seen))
    from_anchor = search.from_anchor(weights, seen)
    for _ in range(TETHERED_ROUNDS):
        seen = search.look(weights := search.refit(seen), (from_anchor, seen.usual(from_anchor)))

    chosen = search.choose(weights, count, from_anchor)
    kernels = search.widen(Sightings(seen.value[:, chosen], seen.cell[:, chosen]))
    on_positives, on_negatives = (
        torch.cat([functional.conv2d(block, kernels, padding=1).amax(dim=(2, 3)) for block in squares.split(16)])
        for squares in (search.square(positives), search.square(negatives))
    )
    return kernels, -torch.maximum(
        on_positives.quantile(1 - VISIBLE_SHARE, dim=0), on_negatives.quantile(1 - FALSE_FIRING_SHARE, dim=0)
    )


class _Search:
    """A candidate is one cell's weights. Its response also counts how much the cell's surround looks like the class."""

    def __init__(self, positives: Tensor, negatives: Tensor, cells: int) -> None:
        self.maps, self.cells = positives, cells
        rows = [maps.flatten(0, 1) for maps in (positives, negatives)]
        self.covariance = (rows[0].T @ rows[0] + rows[1].T @ rows[1]) / sum(map(len, rows))
        ridge = (RIDGE * self.covariance.diag().mean() + 1e-12).expand(len(self.covariance)).diag()
        self.whiten = torch.linalg.inv(self.covariance + ridge)
        self.object = OBJECT_WEIGHT * self._unit((rows[0].mean(dim=0) - rows[1].mean(dim=0)) @ self.whiten)
        self.surround = functional.avg_pool2d(self.square(positives @ self.object[:, None]), 3, 1, 1).flatten(1)
        steps = torch.arange(cells, device=positives.device) / cells
        grid = torch.cartesian_prod(steps, steps)
        self.apart = torch.cdist(grid, grid)

    def square(self, maps: Tensor) -> Tensor:
        return maps.unflatten(1, (self.cells, self.cells)).permute(0, 3, 1, 2)

    def seeds(self, count: int) -> Tensor:
        likeness = self.maps @ self.object
        on_object = (likeness >= likeness.quantile(0.4, dim=1, keepdim=True)).flatten().float()
        return self._unit(self.maps.flatten(0, 1)[torch.multinomial(on_object, count, replacement=True)] @ self.whiten)

    def look(self, weights: Tensor, tether: tuple[Tensor, Tensor] | None = None) -> Sightings:
        """`tether` holds each cell's distance from the anchor, and the distance that each candidate should keep."""
        found = []
        for image, (maps, surround) in enumerate(zip(self.maps, self.surround, strict=True)):
            response = torch.addmm(surround, weights, maps.T)
            if tether:
                stray = tether[0][image] - tether[1][:, None]
                response.addcmul_(stray, stray, value=-(TETHER**-2))
            found.append(response.max(dim=1))
        return Sightings(*map(torch.stack, zip(*found, strict=True)))

    def refit(self, seen: Sightings) -> Tensor:
        images = seen.clearest()
        return self._unit(self._prototypes(self.maps, images, seen.cell.gather(0, images)))

    def from_anchor(self, weights: Tensor, seen: Sightings) -> Tensor:
        """Return each cell's distance from the joint peak of the clearest candidate and of those that agree with it."""
        votes = self._agreement(seen, int(self._margins(weights, seen).argmax())) ** 4
        return self.apart[(self.maps @ (votes @ weights)).argmax(dim=1)]

    def choose(self, weights: Tensor, count: int, from_anchor: Tensor) -> list[int]:
        seen = self.look(weights)
        margin, reach = self._margins(weights, seen), seen.usual(from_anchor)
        others = seen.cell[:, margin.topk(max(1, len(margin) // 4)).indices]
        wander = torch.stack(
            [
                self.apart[seen.cell[images, own]].gather(1, others[images]).std(dim=0).mean()
                for own, images in enumerate(seen.clearest(1 / 3).T)
            ]
        )
        quality = _standardise(margin) - STEADINESS_WEIGHT * _standardise(wander)
        in_place, in_ring, chosen = torch.zeros_like(quality), torch.zeros_like(quality), []
        for _ in range(count):
            best = int((quality - CROWDING_WEIGHT * in_place.log1p() - RING_WEIGHT * in_ring.log1p()).argmax())
            chosen.append(best)
            quality[best] = -torch.inf
            in_place += self._agreement(seen, best) ** 2
            in_ring += (reach - reach[best]).abs() < SAME_RING
        return chosen

    def widen(self, seen: Sightings) -> Tensor:
        """Return 3 x 3 kernels that match what lies at and around the sightings."""
        images, side = seen.clearest(), self.cells + 2
        padded = functional.pad(self.maps.unflatten(1, (self.cells, self.cells)), (0, 0, 1, 1, 1, 1)).flatten(1, 2)
        cell = seen.cell.gather(0, images)
        corner = cell + 2 * (cell // self.cells)
        taps = torch.stack([self._prototypes(padded, images, corner + tap // 3 * side + tap % 3) for tap in range(9)])
        taps[torch.arange(9) != 4] *= SURROUND_WEIGHT
        kernels = taps / self._deviation(taps.sum(dim=0)) + self.object / 9
        return kernels.permute(1, 2, 0).unflatten(2, (3, 3))

    def _prototypes(self, maps: Tensor, images: Tensor, cells: Tensor) -> Tensor:
        places = (images * maps.shape[1] + cells).T
        return functional.embedding_bag(places, maps.flatten(0, 1), mode="mean") @ self.whiten

    def _margins(self, weights: Tensor, seen: Sightings) -> Tensor:
        """Return how far each candidate's peak stands, on average, above its best response in another place."""
        beside = self.apart < OTHER_PLACE
        elsewhere = [
            torch.addmm(surround, weights, maps.T).masked_fill_(beside[peak], -torch.inf).amax(dim=1)
            for maps, surround, peak in zip(self.maps, self.surround, seen.cell, strict=True)
        ]
        return (seen.value - torch.stack(elsewhere)).mean(dim=0)

    def _agreement(self, seen: Sightings, one: int) -> Tensor:
        """Return the share of images in which each candidate peaks beside `one`."""
        return (self.apart[seen.cell[:, one]] <= SAME_PLACE).float().gather(1, seen.cell).mean(dim=0)

    def _unit(self, weights: Tensor) -> Tensor:
        return weights / self._deviation(weights)

    def _deviation(self, weights: Tensor) -> Tensor:
        return ((weights @ self.covariance * weights).sum(dim=-1, keepdim=True) + 1e-12).sqrt()


def _standardise(values: Tensor) -> Tensor:
    """Scale to deviation one, but leave small the differences among values that are nearly alike."""
    return ((values - values.mean()) / values.std().maximum(values.mean().abs() / 5)).nan_to_num()
