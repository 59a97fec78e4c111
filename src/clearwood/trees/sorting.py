"""Stable reorderings of a node's rows by their integer codes."""

import numpy as np

from clearwood.jit import kernel

FEW = 40


@kernel
def sort_rows(rows: np.ndarray, codes: np.ndarray, top: int, work: np.ndarray) -> np.ndarray:
    """Return `code << 32 | row` in order of code, as a view of `work`. No code exceeds `top`."""
    keys, spare, counts = work[0, : len(rows)], work[1, : len(rows)], work[2, :257]
    for place, row in enumerate(rows):
        keys[place] = np.int64(codes[row]) << 32 | row
    if len(rows) <= FEW:
        for key in keys:
            rank = 0
            for other in keys:
                rank += other < key
            spare[rank] = key
        return spare
    shift = 32
    while top >> (shift - 32):
        counts[:] = 0
        for key in keys:
            counts[(key >> shift & 255) + 1] += 1
        for digit in range(256):
            counts[digit + 1] += counts[digit]
        for key in keys:
            spare[counts[key >> shift & 255]] = key
            counts[key >> shift & 255] += 1
        keys, spare = spare, keys
        shift += 8
    return keys


@kernel
def partition(rows: np.ndarray, codes: np.ndarray, below: int, also: int, spare: np.ndarray) -> int:
    """Move the rows whose code is at most `below`, or is `also`, to the front, and count them."""
    front = back = 0
    for row in rows:
        goes_left = (codes[row] <= below) | (codes[row] == also)
        rows[np.uint64(front)], spare[np.uint64(back)] = row, row
        front += goes_left
        back += 1 - goes_left
    for place in range(back):
        rows[np.uint64(front + place)] = spare[place]
    return front
