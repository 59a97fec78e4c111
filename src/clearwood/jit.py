"""Compile hot loops with numba, under a cache that cannot go stale."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs

from clearwood.digest import code_digest


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` to run without the GIL, and keep the result on disk.

    numba's own cache misses edits to a callee in another file. So each module's cache is a folder named
    after the module's code and all that it imports.
    """
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("clearwood"))
    folder = str(root / code_digest(Path(inspect.getfile(function))))
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, folder
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_DIR = previous


def vector_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})
