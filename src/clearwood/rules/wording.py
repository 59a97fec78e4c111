"""Print conditions so that a reader who applies them gets the rule's own rows."""

import numpy as np

from clearwood.rules.conditions import Atom, Condition, Conditions, canonical
from clearwood.trees.columns import Columns

LEAST_DIGITS = 4


def tidy(conditions: Conditions, matrix: np.ndarray) -> Conditions:
    """Merge each rule's bounds, and round its thresholds as far as leaves every row of `matrix` on its side."""
    return Conditions.of(tuple(_rounded(atom, matrix[:, atom.column]) for atom in canonical(one)) for one in conditions)


def describe(condition: Condition, columns: Columns) -> str:
    return " & ".join(_describe(atom, columns) for atom in condition)


def _rounded(atom: Atom, x: np.ndarray) -> Atom:
    if atom.test == "in" or not np.isfinite(threshold := atom.threshold):
        return atom
    below, above = x[x <= threshold].max(initial=-np.inf), x[x > threshold].min(initial=np.inf)
    first = max(0, LEAST_DIGITS - 1 - int(np.floor(np.log10(abs(threshold) or 1))))
    for decimals in range(first, first + 15):
        for nudge in (0, 1, -1):
            if below <= (short := round(threshold + nudge * 10.0**-decimals, decimals)) < above:
                return atom._replace(threshold=short + 0.0)
    return atom


def _describe(atom: Atom, columns: Columns) -> str:
    name, levels = columns.names[atom.column], columns.levels[atom.column] or []
    if atom.test == "in":
        names = sorted(levels[level] for level in atom.levels)
        text = names and f"{name} in {{{', '.join(_level(level) for level in names)}}}"
    elif np.isinf(atom.threshold):
        text = f"{name} is known" if atom.test == "<=" else ""
    else:
        text = f"{name} {atom.test} {np.format_float_positional(atom.threshold, trim='-')}"
    if not text:
        return f"{name} is missing"
    return f"({text} or missing)" if atom.missing else text


def _level(level: str) -> str:
    return f'"{level}"' if "," in level else level
