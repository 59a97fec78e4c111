"""Masks and the filter loss of Zhang, Wu and Zhu, "Interpretable Convolutional Neural Networks".

Maps are (images, cells * cells, filters) throughout, which is how channels-last memory already lies.
"""

import math

import torch
from torch import Tensor

BETA = 4
SHARPNESS = 3.0
PRESENT_SHARE = 0.5
ABSENT_SHARE = 0.15


def templates(cells: int) -> Tensor:
    """Return one diamond per cell, (cells ** 2, cells ** 2): 1 at its own cell, falling to -1."""
    grid = torch.cartesian_prod(torch.arange(cells), torch.arange(cells)).float()
    return (1 - BETA * torch.cdist(grid, grid, p=1) / cells).clamp(min=-1)


def mask(maps: Tensor, peak: Tensor, diamonds: Tensor) -> Tensor:
    """Keep what lies near each map's `peak` cell. The mask's top is 1, as in the authors' code."""
    return maps * diamonds.clamp(min=0).to(maps.dtype)[peak].transpose(1, 2)


def filter_loss(maps: Tensor, diamonds: Tensor) -> Tensor:
    """Return minus the mutual information between a batch's maps and the templates, averaged over filters.

    The templates are the diamonds and one that is negative everywhere. The published priors are all equal.
    """
    every = torch.cat([diamonds, -torch.ones_like(diamonds[:1])]) * (0.5 / len(diamonds))
    given_template = (every @ maps.float()).log_softmax(dim=0)
    overall = given_template.logsumexp(dim=1, keepdim=True) - math.log(len(every))
    return -(given_template.exp() * (given_template - overall)).sum(dim=0).mean()


def match_loss(response: Tensor, peak: Tensor, diamonds: Tensor, own: Tensor) -> Tensor:
    """Return the loss of giving each map its target template, which is the published approximation in bounded form.

    A filter's `response`, before its ReLU, is read as the log-odds of its part lying in a cell against being
    absent. `own`, (images, filters), marks the images of its class. In the clearer of those the part should lie
    near the peak. In the least clear, where it may be out of view, and in all other images it should be absent.
    """
    odds = (SHARPNESS * response.float()).clamp(-30, 30).exp()
    total, near = 1 + odds.sum(dim=1), mask(odds, peak, diamonds).sum(dim=1)
    rank = near.detach().where(own, -1).argsort(dim=0, descending=True).argsort(dim=0) / own.sum(dim=0)
    present, absent = own & (rank < PRESENT_SHARE), ~own | (rank >= 1 - ABSENT_SHARE)
    return (total.log() * (present | absent) - near.log() * present).mean()
