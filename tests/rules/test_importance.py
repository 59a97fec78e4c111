import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clearwood.rules.conditions import Atom, Conditions
from clearwood.rules.covers import cover
from clearwood.rules.fits import Fits
from clearwood.rules.importance import RIDGE_PER_ROW, column_shares


def shares_of(atoms, matrix, goal, allowed=None, longer=()):
    candidates = Conditions.of([*((atom,) for atom in atoms), *longer])
    allowed = np.ones(len(candidates), bool) if allowed is None else allowed
    return column_shares(Fits(cover(candidates, matrix), goal), candidates, allowed)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_shares_equal_those_of_a_plain_ridge_on_the_allowed_comparisons(seed, outputs):
    rng = np.random.default_rng(seed)
    matrix = rng.random((150, 3)) + rng.random((150, 1))
    goal = matrix @ rng.normal(size=(3, outputs)) + rng.normal(size=(150, outputs))
    atoms = [Atom(place % 3, rng.choice(["<=", ">"]), rng.uniform(0.6, 1.4)) for place in range(12)]
    allowed = np.append(rng.random(12) < 0.7, True)
    used = [atom for atom, kept in zip(atoms, allowed[:12], strict=True) if kept]
    design = np.column_stack([atom.holds(matrix[:, atom.column]) for atom in used])
    design = design - design.mean(axis=0)
    effects = np.linalg.solve(design.T @ design + RIDGE_PER_ROW * 150 * np.eye(len(used)), design.T @ goal)
    parts = [design * [atom.column == column for atom in used] @ effects for column in range(3)]
    expected = [part.var(axis=0).sum() / goal.var(axis=0).sum() for part in parts]
    assert shares_of(atoms, matrix, goal, allowed, [tuple(atoms[:2])]) == pytest.approx(expected)


def test_hundreds_of_cuts_give_about_the_shares_that_deciles_do():
    rng = np.random.default_rng(0)
    matrix = rng.random((4_000, 3))
    goal = matrix @ [[2], [1], [0]] + 0.5 * rng.normal(size=(4_000, 1))
    few, many = (
        shares_of([Atom(column, "<=", at / cuts) for column in range(3) for at in range(1, cuts)], matrix, goal)
        for cuts in (10, 500)
    )
    assert many == pytest.approx(few, abs=0.02)
    assert few == pytest.approx([0.5, 0.125, 0], abs=0.04)
