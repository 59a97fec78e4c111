"""Conditions as data: a rule's condition is a row of ids into one list of atoms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

NONE = -1


class Atom(NamedTuple):
    """One comparison on an encoded column. A missing value passes only if `missing` is set.

    `test` is "<=" or ">" against `threshold`, or "in" against the codes `levels`.
    """

    column: int
    test: str
    threshold: float = 0.0
    levels: tuple[int, ...] = ()
    missing: bool = False

    def holds(self, x: np.ndarray) -> np.ndarray:
        if self.test == "in":
            passed = np.isin(x, self.levels)
        else:
            passed = x <= self.threshold if self.test == "<=" else x > self.threshold
        return passed | np.isnan(x) if self.missing else passed

    def meet(self, other: Self) -> Self:
        """Return the atom that holds where both do. They must share their column and test."""
        threshold = (min if self.test == "<=" else max)(self.threshold, other.threshold)
        levels = tuple(level for level in self.levels if level in other.levels)
        return self._replace(threshold=threshold, levels=levels, missing=self.missing and other.missing)


Condition = tuple[Atom, ...]


def merge_bounds(condition: Iterable[Atom], tests: Sequence[str] = ("<=", ">", "in")) -> Condition:
    """Leave one atom per column for each of `tests`."""
    merged: dict[object, Atom] = {}
    for place, atom in enumerate(condition):
        key = (atom.column, atom.test) if atom.test in tests else place
        merged[key] = merged[key].meet(atom) if key in merged else atom
    return tuple(merged.values())


def canonical(condition: Iterable[Atom]) -> Condition:
    """Merge bounds, and order the atoms by column with a lower bound first."""
    return tuple(sorted(merge_bounds(condition), key=lambda atom: (atom.column, atom.test != ">")))


@dataclass
class Conditions:
    """`ids` is (conditions, longest): positions in `atoms`, padded on the right with NONE."""

    atoms: list[Atom]
    ids: np.ndarray

    @classmethod
    def of(cls, conditions: Iterable[Condition]) -> Self:
        position: dict[Atom, int] = {}
        rows = [[position.setdefault(atom, len(position)) for atom in condition] for condition in conditions]
        width = max([1, *map(len, rows)])
        return cls(
            list(position), np.array([row + [NONE] * (width - len(row)) for row in rows], int).reshape(-1, width)
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Condition]:
        return (tuple(self.atoms[atom] for atom in row if atom != NONE) for row in self.ids.tolist())

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(self.atoms, self.ids[chosen])

    @property
    def lengths(self) -> np.ndarray:
        return (self.ids != NONE).sum(axis=1)

    @property
    def atom_columns(self) -> list[int]:
        return [atom.column for atom in self.atoms]

    def look_up(self, per_atom: ArrayLike, padding: float = 0) -> np.ndarray:
        """Return `ids` with each atom's value in place of its id, and `padding` in place of NONE."""
        return np.append(per_atom, padding)[self.ids]

    def tally(self) -> tuple[Self, np.ndarray]:
        """Return the distinct conditions in order of first appearance, and how often each appears."""
        first, counts = distinct_rows(self.ids)
        return self[first], counts

    def distinct(self) -> Self:
        return self.tally()[0]

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        used = Conditions.of(self)
        return {"atoms": used.atoms}, {"ids": used.ids}

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        return cls(
            [Atom(column, test, at, tuple(levels), missing) for column, test, at, levels, missing in header["atoms"]],
            arrays["ids"],
        )


def whole_rows(array: np.ndarray) -> np.ndarray:
    """View each row as one item, which sorts many times faster than NumPy's `axis=0`."""
    return np.ascontiguousarray(array).view(f"V{array.shape[1] * array.itemsize}")[:, 0]


def distinct_rows(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct row first appears, in order, and its count."""
    _, first, counts = np.unique(whole_rows(array), return_index=True, return_counts=True)
    order = np.argsort(first)
    return first[order], counts[order]


def close_gaps(ids: np.ndarray) -> np.ndarray:
    """Move the padding of each row to its right."""
    return np.take_along_axis(ids, np.argsort(ids == NONE, axis=1, kind="stable"), axis=1)
