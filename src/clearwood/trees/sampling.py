"""Random draws inside compiled code. The generator is SplitMix64, which costs nothing to seed per tree."""

from typing import Any

import numpy as np

from clearwood.jit import kernel


def tree_seeds(random_state: Any, count: int) -> np.ndarray:
    """Seed each tree before any grows, so that the number of threads cannot change a forest."""
    if not isinstance(random_state, np.random.RandomState):
        random_state = np.random.RandomState(random_state)
    return random_state.randint(2**31, size=count, dtype=np.int64)


@kernel
def new_stream(seed: int) -> np.ndarray:
    return np.full(1, np.uint64(seed) << np.uint64(32))


@kernel
def draw_below(stream: np.ndarray, bound: int) -> int:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (stream[0] ^ stream[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def resample(seed: int, rows: int, draws: int) -> np.ndarray:
    """Return how often each row comes up in `draws` draws with replacement.

    Bytes keep the counts in the processor's cache. With no more draws than rows, none comes near 255.
    """
    stream, counts = new_stream(seed), np.zeros(rows, np.uint8)
    for _ in range(draws):
        counts[np.uint64(draw_below(stream, rows))] += 1
    return counts


@kernel
def draw_features(pool: np.ndarray, count: int, stream: np.ndarray) -> np.ndarray:
    """Draw without replacement. With all of `pool` drawn it stays in order, so ties go to its first."""
    if count < len(pool):
        for place in range(count):
            other = place + draw_below(stream, len(pool) - place)
            pool[place], pool[other] = pool[other], pool[place]
    return pool[:count]
