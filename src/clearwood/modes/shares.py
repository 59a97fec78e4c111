"""From filters' contributions to parts' shares (Equation 11)."""

from collections.abc import Sequence

import numpy as np

from clearwood.errors import InputError

UNASSIGNED = "other"


def part_matrix(parts: Sequence[str], filters: int) -> tuple[list[str], np.ndarray]:
    """Return the parts' names and a (filters, parts) matrix of 0 and 1. Filters with no name count as "other"."""
    if len(parts) != filters:
        raise InputError(f"parts must name one part for each of the {filters} filters, but has {len(parts)} entries.")
    names, codes = np.unique([str(part or UNASSIGNED) for part in parts], return_inverse=True)
    return names.tolist(), np.eye(len(names))[codes]


def signed_shares(contributions: np.ndarray) -> np.ndarray:
    """Divide each row by the sum of its sizes."""
    total = np.abs(contributions).sum(axis=1, keepdims=True)
    return contributions / np.where(total > 0, total, 1)


def describe_shares(names: list[str], shares: np.ndarray) -> str:
    """Return a line such as "head 55%, legs 30%, tail -10%", without the parts below 5%."""
    order = np.argsort(-np.abs(shares), kind="stable")
    return (
        ", ".join(f"{names[part]} {shares[part]:.0%}" for part in order if abs(shares[part]) >= 0.05) or "no clear part"
    )
