"""Compile hot loops with numba, under a cache that cannot go stale."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import ir
from numba.core.caching import InTreeCacheLocator
from numba.extending import intrinsic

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


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` for the innermost loops: inlined and without reference counts, so it cannot make arrays."""
    return kernel(function, forceinline=True, _nrt=False)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel, ask the processor to start loading an element of a contiguous array, by its flat index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(
            builder.gep(data, [builder.zext(arguments[1], ir.IntType(64))]), ir.IntType(8).as_pointer()
        )
        read_into_cache = [ir.IntType(32)(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *read_into_cache]
        )

    return numba.void(array, index), emit


prefetch: Any = intrinsic(_prefetch)


def _popcount(_: Any, word: Any) -> Any:
    """In a kernel, count the set bits of a 64-bit word."""
    return numba.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


popcount: Any = intrinsic(_popcount)
