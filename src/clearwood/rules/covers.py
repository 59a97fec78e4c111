"""Which rows each condition covers, as bitsets, and what the response does there."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numba.cpython.unsafe import numbers

from clearwood.jit import kernel, popcount
from clearwood.rules.conditions import NONE, Conditions, distinct_rows

trailing_zeros: Any = numbers.trailing_zeros


@dataclass
class Target:
    """A response: `values` is (rows, 1) for numbers, or one-hot (rows, classes)."""

    values: np.ndarray
    is_class: bool

    @classmethod
    def numbers(cls, y: np.ndarray) -> Self:
        return cls(np.array(y, float)[:, None], False)

    @classmethod
    def classes(cls, codes: np.ndarray) -> Self:
        return cls(np.eye(codes.max() + 1)[codes], True)

    def __len__(self) -> int:
        return len(self.values)


class Measures(NamedTuple):
    """Per condition: rows covered, their mean (conditions, outputs), and their variance or share misclassified."""

    count: np.ndarray  # type: ignore[assignment]
    mean: np.ndarray
    error: np.ndarray


def pack(marks: np.ndarray) -> np.ndarray:
    """Pack a boolean per row into 64-bit words."""
    words = np.zeros(-(-len(marks) // 64), np.uint64)
    words.view(np.uint8)[: -(-len(marks) // 8)] = np.packbits(marks, bitorder="little")
    return words


def unpack(covers: np.ndarray, rows: int) -> np.ndarray:
    """Return (rows, conditions) of 0 and 1."""
    return np.unpackbits(covers.view(np.uint8), axis=1, count=rows, bitorder="little").T


@kernel
def overlaps(covers: np.ndarray, one: np.ndarray) -> np.ndarray:
    """Count the rows that each cover shares with `one`."""
    counts = np.empty(len(covers), np.int64)
    for rule, words in enumerate(covers):
        count = 0
        for place in range(len(one)):
            count += popcount(words[place] & one[place])
        counts[rule] = count
    return counts


def all_overlaps(covers: np.ndarray) -> np.ndarray:
    """Count the rows that every two covers share."""
    lower = np.zeros((len(covers), len(covers)))
    for rule, one in enumerate(covers):
        lower[rule, : rule + 1] = overlaps(covers[: rule + 1], one)
    return np.maximum(lower, lower.T)


def distinct_splits(covers: np.ndarray, rows: int) -> np.ndarray:
    """Return the first rule of each way to part the rows in two; a rule and its complement are one way."""
    sides = np.where(covers[:, :1] & np.uint64(1), covers ^ pack(np.ones(rows, bool)), covers)
    first = distinct_rows(sides)[0]
    return first[sides[first].any(axis=1)]


def atom_covers(conditions: Conditions, matrix: np.ndarray) -> np.ndarray:
    """Return the cover of each atom in use, then one of all rows, which the id NONE finds."""
    covers = np.zeros((len(conditions.atoms) + 1, -(-len(matrix) // 64)), np.uint64)
    by_column = np.ascontiguousarray(matrix.T)
    for place in np.setdiff1d(conditions.ids, [NONE]).tolist():
        atom = conditions.atoms[place]
        covers[place] = pack(atom.holds(by_column[atom.column]))
    covers[NONE] = pack(np.ones(len(matrix), bool))
    return covers


def intersect(atoms: np.ndarray, ids: np.ndarray) -> np.ndarray:
    covers = atoms[ids[:, 0]]
    for column in ids.T[1:]:
        covers &= atoms[column]
    return covers


def cover(conditions: Conditions, matrix: np.ndarray) -> np.ndarray:
    """Return (conditions, words) bitsets of the rows of an encoded table."""
    return intersect(atom_covers(conditions, matrix), conditions.ids)


def measure(covers: np.ndarray, target: Target) -> Measures:
    """Measure each cover. One without rows gets a mean of zero."""
    count = np.bitwise_count(covers).sum(axis=1, dtype=np.int64)
    if target.is_class:
        shares = (
            np.column_stack([overlaps(covers, pack(member > 0)) for member in target.values.T])
            / np.maximum(count, 1)[:, None]
        )
        return Measures(count, shares, 1 - shares.max(axis=1))
    mean, variance = _moments(covers, np.ascontiguousarray(target.values[:, 0]), count)
    return Measures(count, mean[:, None], variance)


@kernel
def _moments(covers: np.ndarray, y: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, variance = np.zeros(len(covers)), np.zeros(len(covers))
    for rule in range(len(covers)):
        # Sums about the first covered value lose no digits, and give a constant response exactly no variance.
        origin, total, squares = np.nan, 0.0, 0.0
        for place, word in enumerate(covers[rule]):
            if word and np.isnan(origin):
                origin = y[64 * place + np.int64(trailing_zeros(word))]
            while word:
                value = y[np.uint64(64 * place) + trailing_zeros(word)] - origin
                total += value
                squares += value * value
                word &= word - np.uint64(1)
        if count[rule]:
            mean[rule] = origin + total / count[rule]
            variance[rule] = max(squares / count[rule] - (total / count[rule]) ** 2, 0.0)
    return mean, variance
