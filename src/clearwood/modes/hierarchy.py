"""The shape of a tree of modes: leaves 0 to n - 1 are images, and merge t makes node n + t."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clearwood.errors import InputError


@dataclass
class Hierarchy:
    """`merges` is (merges, 2), in order. The `top` nodes that are left at some point are the root's children."""

    leaves: int
    merges: np.ndarray
    top: int

    @property
    def fewest(self) -> int:
        return self.leaves - len(self.merges)

    def cut(self, count: int) -> np.ndarray:
        """Return the nodes that were left when `count` were, largest first."""
        if not self.fewest <= count <= self.leaves:
            raise InputError(f"This tree has cuts of {self.fewest} to {self.leaves} modes, not {count}.")
        made = self.leaves - count
        nodes = np.setdiff1d(np.arange(self.leaves + made), self.merges[:made])
        return nodes[np.argsort(-self.sizes[nodes], kind="stable")]

    def layer(self, depth: int) -> np.ndarray:
        """Return the nodes at `depth`, where the root is 1, with the leaves that end above it."""
        nodes = self.cut(self.top)
        for _ in range(depth - 2):
            inner = nodes >= self.leaves
            nodes = np.append(nodes[~inner], self.merges[nodes[inner] - self.leaves])
        return nodes

    def children(self, node: int) -> np.ndarray:
        return self.merges[node - self.leaves] if node >= self.leaves else np.empty(0, int)

    def members(self, node: int) -> np.ndarray:
        return self.order[self.starts[node] : self.starts[node] + self.sizes[node]]

    @cached_property
    def sizes(self) -> np.ndarray:
        sizes = [1] * self.leaves
        for a, b in self.merges.tolist():
            sizes.append(sizes[a] + sizes[b])
        return np.array(sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each node's leaves begin in `order`."""
        starts, last = np.zeros(len(self.sizes), int), self.cut(self.fewest)
        starts[last] = np.cumsum(self.sizes[last]) - self.sizes[last]
        for node, (a, b) in reversed(list(enumerate(self.merges.tolist(), self.leaves))):
            starts[a], starts[b] = starts[node], starts[node] + self.sizes[a]
        return starts

    @cached_property
    def order(self) -> np.ndarray:
        """The leaves, with those of any node side by side."""
        return np.argsort(self.starts[: self.leaves])
