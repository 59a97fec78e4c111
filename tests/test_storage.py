"""Stored files, and the cache of compiled code."""

import errno
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from clearwood import store
from clearwood.arrays import ArrayRows, array_file
from clearwood.digest import PACKAGE
from clearwood.errors import InputError
from clearwood.files import atomic


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "table").write_text("old")
    with pytest.raises(OSError, match="No space"), atomic(tmp_path / "table") as scratch:
        scratch.write_text("half of the n")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table", "old")]


def test_array_rows_are_numpys_own_format(tmp_path):
    whole = np.arange(60, dtype=np.float16).reshape(5, 3, 4)
    with array_file(tmp_path / "a.npy", whole.shape, np.float16) as append:
        append(whole[:2])
        append(whole[2:])
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), whole)
    np.testing.assert_array_equal(ArrayRows(tmp_path / "a.npy")[np.array([4, 0])], whole[[4, 0]])


@pytest.mark.parametrize("blocks", [[["bad"], [1]], [[1], ["bad"]]])
def test_rows_that_cannot_be_written_raise_and_leave_no_file(tmp_path, blocks):
    with pytest.raises(ValueError, match="bad"), array_file(tmp_path / "a.npy", (2,), np.float16) as append:
        for block in blocks:
            append(block)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["another kind", "a later version", "cut short"])
def test_a_file_that_cannot_be_opened_says_why(tmp_path, fault):
    path = tmp_path / "model"
    store.save(
        path,
        "a tree" if fault == "another kind" else "a forest",
        {"version": 1 + (fault == "a later version")},
        {"a": np.ones(99)},
    )
    path.write_bytes(path.read_bytes()[: -9 if fault == "cut short" else None])
    with pytest.raises(
        InputError, match={"another kind": "holds a tree", "a later version": "Upgrade", "cut short": "damaged"}[fault]
    ):
        store.load(path, "a forest")


def test_an_edited_callee_recompiles_its_caller(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "clearwood", ignore=shutil.ignore_patterns("__pycache__"))
    header = "from clearwood.jit import kernel\n"
    (package / "caller.py").write_text(
        f"{header}from clearwood.callee import inner\n@kernel\ndef outer(): return inner()\n"
    )
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path),
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def value_and_hits(returned):
        (package / "callee.py").write_text(f"{header}@kernel\ndef inner(): return {returned}\n")
        code = "from clearwood.caller import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()

    assert [value_and_hits(returned) for returned in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
