"""Array files too large for memory, in NumPy's own format, written and read a few rows at a time."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from clearwood.files import atomic


@contextmanager
def array_file(path: Path, shape: tuple[int, ...], dtype: DTypeLike) -> Iterator[Callable[[ArrayLike], None]]:
    """Yield a function that appends rows. They are written while the caller makes the next, and must not change.

    A memory map would crash, not raise, on a full disk.
    """
    with atomic(path) as scratch, scratch.open("wb") as stream, ThreadPoolExecutor(1) as writer:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        writing: Future = writer.submit(np.lib.format.write_array_header_1_0, stream, header)

        def append(rows: ArrayLike) -> None:
            nonlocal writing
            writing.result()
            writing = writer.submit(lambda: stream.write(np.ascontiguousarray(rows, dtype).data))

        yield append
        writing.result()


class ArrayRows:
    """Rows of an array file. Unlike a memory map's, those already read do not count as the job's memory."""

    def __init__(self, path: Path) -> None:
        mapped = np.load(path, mmap_mode="r")
        self.path, self.shape, self.dtype, self._offset = path, mapped.shape, mapped.dtype, mapped.offset

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> np.ndarray:
        chosen = range(len(self))[rows] if isinstance(rows, slice) else rows
        result = np.empty((len(chosen), *self.shape[1:]), self.dtype)
        size = math.prod(self.shape[1:]) * self.dtype.itemsize
        with self.path.open("rb", buffering=0) as stream:
            for place, row in enumerate(chosen):
                stream.seek(self._offset + int(row) * size)
                stream.readinto(result[place].data)
        return result
