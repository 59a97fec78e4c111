"""The tree of decision modes as an estimator."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from clearwood import store
from clearwood.errors import InputError
from clearwood.modes import exact
from clearwood.modes.hierarchy import Hierarchy
from clearwood.modes.modes import Modes, lengths, unit
from clearwood.modes.shares import describe_shares, part_matrix, signed_shares
from clearwood.parallel import spans

METHODS = ("paper", "exact")


class ModeTree(BaseEstimator):
    """A coarse-to-fine tree of the ways in which a network's filters add up to its score.

    Throughout, `x` and `g` are (images, filters): activations, and the score's gradient by them.

    Parameters
    ----------
    method
        "paper" is Algorithm 1 of Zhang, Yang, Ma and Wu. "exact" is Ward's tree with sparse modes.
    n_modes
        The number of top modes of an "exact" tree; None chooses it from the data.

    Attributes
    ----------
    hierarchy_ : Hierarchy
        Node i is the i-th positive image for as long as there are any; merged nodes follow.
    modes_ : Modes
        Every node's direction, weights and bias.
    top_ : ndarray
        The root's children, largest first.
    labels_ : ndarray
        For each positive, the position in `top_` of the mode that holds it.
    offset_ : float
        The part of every score that no mode accounts for.
    threshold_ : float
        The predicted score above which the top modes call an image positive.
    log_e_ : float or None
        The objective that a "paper" tree reached.
    """

    def __init__(self, method: str = "exact", n_modes: int | None = None) -> None:
        self.method = method
        self.n_modes = n_modes

    def fit(self, x: Any, g: Any, y: Any, positive: Any) -> Self:
        """Learn from the scores `y` of all training images; `positive` marks those of the class."""
        if self.method not in METHODS or not (self.n_modes is None or self.n_modes >= 1):
            raise InputError(f"method must be one of {METHODS}, and n_modes at least 1 or None; got {self!r}.")
        x, g, y = _checked(x, g, y)
        positive = np.asarray(positive)
        if positive.shape != y.shape or not np.isin(positive, (0, 1)).all() or not positive.any():
            raise InputError("positive must hold one boolean per image, and at least one of them must be true.")
        positive = positive.astype(bool)
        if not any((x[row] * g[row]).any() for row in np.flatnonzero(positive)):
            raise InputError(
                "No filter adds anything to any positive's score, so there is nothing to explain. "
                "The network has not learnt this class: train it again."
            )
        self.log_e_, self.offset_ = None, 0.0
        if self.method == "exact":
            self.offset_ = exact.offset(x, g, y)
            self.hierarchy_, self.modes_ = exact.grow(
                x[positive], g[positive], y[positive] - self.offset_, self.n_modes
            )
        else:
            from clearwood.modes import paper  # Only this method needs numba, which is slow to import.

            self.hierarchy_, self.modes_, self.log_e_ = paper.grow(
                np.asarray(x, float), np.asarray(g, float), y, positive
            )
        self._expose()
        self.threshold_ = self.threshold(y, self.predict(x, g))
        return self

    def route(self, x: Any, g: Any) -> np.ndarray:
        """Return each image's position in `top_`."""
        check_is_fitted(self)
        return self.modes_.take(self.top_).route(self.signatures(*_checked(x, g, filters=self.n_features_in_)[:2]))

    def predict(self, x: Any, g: Any) -> np.ndarray:
        """Return the network's score as each image's top mode tells it."""
        check_is_fitted(self)
        x, g, _ = _checked(x, g, filters=self.n_features_in_)
        top = self.modes_.take(self.top_)
        return np.concatenate([self.apply(x[rows], g[rows], top)[2] for rows in spans(len(x), 5_000)])

    def apply(
        self, x: np.ndarray, g: np.ndarray, modes: Modes, signatures: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each image's best of `modes`, its filters' contributions, and its score, in the network's units."""
        chosen = modes.route(self.signatures(x, g) if signatures is None else signatures)
        length = lengths(g)
        contributions = modes.weights[chosen] * x * length[:, None]
        return chosen, contributions, contributions.sum(axis=1) + modes.bias[chosen] * length + self.offset_

    def signatures(self, x: np.ndarray, g: np.ndarray) -> np.ndarray:
        """Return the unit vectors by which images are routed; for "paper" that is g (Equation 10)."""
        return unit(g) if self.method == "paper" else exact.signature(x, g)

    def threshold(self, y: np.ndarray, predicted: np.ndarray) -> float:
        """Return the predicted score above which to call an image positive. The paper names none, and gets zero."""
        return exact.threshold(y, predicted) if self.method == "exact" else 0.0

    def explain(self, x: Any, g: Any, y: Any, parts: Sequence[str], steps: int | None = None) -> pd.DataFrame:
        """Follow each image from its top mode down to a leaf, or for `steps` steps. `parts` names each filter's part.

        Returns
        -------
        A row per image and step: `image`, `step`, `node`, its `size`, the `predicted` score, what that leaves
        `unexplained`, how `unusual` the image is (the share of the node's own images that fit it better), and
        each part's signed share as `share of PART`.
        """
        check_is_fitted(self)
        x, g, y = _checked(x, g, y, self.n_features_in_)
        names, membership = part_matrix(parts, self.n_features_in_)
        blocks, signatures = [], self.signatures(x, g)
        for step, node, images in self._descend(signatures, steps):
            mode = self.modes_.take(np.array([node]))
            _, contributions, predicted = self.apply(x[images], g[images], mode, signatures[images])
            own = np.sort(self.modes_.direction[self.hierarchy_.members(node)] @ mode.direction[0])
            unusual = 1 - np.searchsorted(own, signatures[images] @ mode.direction[0] + 1e-6) / len(own)
            place = np.tile([step, node, len(own)], (len(images), 1))
            shares = signed_shares(contributions @ membership)
            blocks.append(np.column_stack([images, place, predicted, y[images] - predicted, unusual, shares]))
        whole = ["image", "step", "node", "size"]
        columns = [*whole, "predicted", "unexplained", "unusual", *(f"share of {name}" for name in names)]
        table = pd.DataFrame(np.vstack(blocks), columns=columns).astype(dict.fromkeys(whole, int))
        return table.sort_values(["image", "step"], ignore_index=True)

    def describe(self, x: Any, g: Any, parts: Sequence[str], nodes: Any = None) -> pd.DataFrame:
        """Describe the top modes, or the given nodes, by their parts. `x` and `g` are the training positives'."""
        check_is_fitted(self)
        x, g, _ = _checked(x, g, filters=self.n_features_in_)
        if len(x) != self.hierarchy_.leaves:
            raise InputError(f"describe needs the {self.hierarchy_.leaves} training positives, not {len(x)} images.")
        names, membership = part_matrix(parts, self.n_features_in_)
        nodes = self.top_ if nodes is None else np.asarray(nodes)
        scaled = x * lengths(g)[:, None]
        means = np.array([scaled[self.hierarchy_.members(node)].mean(axis=0) for node in nodes])
        shares = signed_shares(self.modes_.weights[nodes] * means @ membership)
        return pd.DataFrame(
            {
                "node": nodes,
                "size": self.hierarchy_.sizes[nodes],
                "filters": (self.modes_.weights[nodes] != 0).sum(axis=1),
                "description": [describe_shares(names, row) for row in shares],
            }
            | {f"share of {name}": column for name, column in zip(names, shares.T, strict=True)}
        )

    def save(self, path: str | Path, **extras: np.ndarray) -> None:
        """Store the tree as safetensors. `extras` come back from `load` as `extras_`."""
        check_is_fitted(self)
        shape = {"leaves": self.hierarchy_.leaves, "top": self.hierarchy_.top}
        header = {
            "parameters": self.get_params(),
            "threshold": self.threshold_,
            "offset": self.offset_,
            "log_e": self.log_e_,
        } | shape
        store.save(path, "a tree", header, extras | self.modes_._asdict() | {"merges": self.hierarchy_.merges})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        header, arrays = store.load(path, "a tree")
        tree = cls(**header["parameters"])
        tree.hierarchy_ = Hierarchy(header["leaves"], arrays.pop("merges"), header["top"])
        tree.modes_ = Modes(*(arrays.pop(name) for name in Modes._fields))
        tree.threshold_, tree.log_e_, tree.extras_ = header["threshold"], header["log_e"], arrays
        tree.offset_ = header["offset"]
        tree._expose()
        return tree

    def _expose(self) -> None:
        self.n_features_in_, self.top_ = self.modes_.weights.shape[1], self.hierarchy_.layer(2)
        self.labels_ = np.empty(self.hierarchy_.leaves, int)
        for place, node in enumerate(self.top_):
            self.labels_[self.hierarchy_.members(node)] = place

    def _descend(self, signatures: np.ndarray, steps: int | None) -> Iterator[tuple[int, int, np.ndarray]]:
        """Yield each step and node of the parse trees (Equation 10), with the images that pass through it."""
        waiting = [(1, self.top_, np.arange(len(signatures)))]
        while waiting:
            step, nodes, images = waiting.pop()
            chosen = nodes[self.modes_.take(nodes).route(signatures[images])]
            for node in np.unique(chosen).tolist():
                yield step, node, images[chosen == node]
                if node >= self.hierarchy_.leaves and step != steps:
                    waiting.append((step + 1, self.hierarchy_.children(node), images[chosen == node]))


def _checked(x: Any, g: Any, y: Any = None, filters: int | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Single precision stays so: a double copy of a large dump would be most of the memory.
    x, g = (np.asarray(one, np.float32 if getattr(one, "dtype", None) == np.float32 else float) for one in (x, g))
    y = np.zeros(x.shape[:1]) if y is None else np.asarray(y, float)
    if x.ndim != 2 or not x.size or g.shape != x.shape or y.shape != x.shape[:1] or filters not in (None, x.shape[1]):
        raise InputError(
            f"x and g must both be (images, {filters or 'filters'}), and y (images,); "
            f"got {x.shape}, {g.shape} and {y.shape}."
        )
    for name, values in {"x": x, "g": g, "y": y}.items():
        if not (finite := np.isfinite(values)).all():
            raise InputError(f"{name} is NaN or infinite for image {np.argwhere(~finite)[0, 0]}. Drop or correct it.")
    return x, g, y
