"""Compile hot loops with numba, under a cache that cannot go stale."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import InTreeCacheLocator

from clearwood.digest import code_digest


class DigestLocator(InTreeCacheLocator):
    """Files a kernel under the code of its module and of all that it imports.

    numba's own locators go by one file's time and place, so they miss an edit to a callee in another file.
    """

    def get_cache_path(self) -> str:
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("clearwood"))
        return str(root / code_digest(Path(self._py_file)))

    def get_source_stamp(self) -> int:
        return 0


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` to run without the GIL, and keep the result on disk."""
    config: Any = numba.config
    previous, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.DigestLocator"
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    except RuntimeError:  # The cache's folder is read-only, as a home can be on a compute node.
        return numba.njit(nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = previous


def vector_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})
