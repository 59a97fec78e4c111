"""Keep the default method off columns that show no more than luck would."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

from clearwood.rules.conditions import NONE, Conditions
from clearwood.rules.fits import Fits, fall_in_log_error

COLUMN_BAR = 4
COMPARISON_CHARGE = 8


def screen(covers: np.ndarray, candidates: Conditions, observed: np.ndarray, steps: int) -> np.ndarray:
    """Return which `candidates` use only columns that passed at some step of a plain forward selection.

    A column passes when one comparison on it clears the bar, or when it is part of a longer rule that is taken
    in spite of paying the bar for it. The goal is the response's normal scores: on the response itself, some
    idle rule would always catch an outlier.
    """
    fits = Fits(covers, ndtri(pd.DataFrame(observed).rank().to_numpy() / (len(observed) + 1)))
    columns = candidates.look_up(candidates.atom_columns, NONE)
    waiting = np.setdiff1d(columns, [NONE])
    total, alone, charges = len(waiting), candidates.lengths == 1, _charges(candidates)
    taken: list[int] = []
    while len(waiting) and len(taken) < steps:
        evidence = _evidence(fits, taken) - charges
        while len(passed := np.intersect1d(waiting, columns[alone & (evidence > _bar(len(waiting), total))])):
            waiting = np.setdiff1d(waiting, passed)
        merit = evidence - ~alone * _bar(len(waiting), total) * np.isin(columns, waiting).sum(axis=1)
        if merit[best := int(merit.argmax())] <= 0:
            break
        taken.append(best)
        waiting = waiting if alone[best] else np.setdiff1d(waiting, columns[best])
    return np.isin(columns, waiting).sum(axis=1) == 0


def _bar(waiting: int, total: int) -> float:
    """As in control of false discoveries, the bar falls as more columns pass."""
    return max(0.0, COLUMN_BAR + 2 * math.log(max(waiting, 1) / (total - waiting + 1)))


def _evidence(fits: Fits, taken: list[int]) -> np.ndarray:
    """Return -2 log of Chernoff's bound on the chance that luck gains as much as each candidate."""
    gain, error = fits.beside(taken)
    ratio = np.maximum((fits.rows - len(taken) - 1) * fall_in_log_error(gain / max(error, 1e-9 * fits.whole)), 1)
    freedom = max(fits.sums.shape[1] - 1, 1)  # The last class follows from the others.
    return freedom * (ratio - 1 - np.log(ratio))


def _charges(candidates: Conditions) -> np.ndarray:
    """Longer rules, and sets of levels, were picked from more rivals and so had more chances to be lucky."""
    seen: dict[int, set[int]] = {}
    for atom in candidates.atoms:
        seen.setdefault(atom.column, set()).update(atom.levels)
    by_atom = [math.log(math.comb(len(seen[atom.column]), len(atom.levels))) for atom in candidates.atoms]
    return COMPARISON_CHARGE * (candidates.lengths - 1) + candidates.look_up(by_atom).sum(axis=1)
