"""Run compiled or I/O-bound work on threads, in order, with a progress bar when it takes long."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[T] | None, label: str | None, **options: Any) -> tqdm:
    """Show a bar once the work has taken two seconds; a log file gets an update every half minute."""
    pace = 0.2 if sys.stderr.isatty() else 30
    return tqdm(items, desc=label, disable=label is None, delay=2, mininterval=pace, leave=False, **options)


def thread_count(n_jobs: int | None) -> int:
    """Resolve scikit-learn's `n_jobs`, capped at the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = n_jobs or 1
    return max(1, min(cores, wanted if wanted > 0 else cores + 1 + wanted))


def thread_map(work: Callable[[T], R], items: Sequence[T], n_jobs: int | None, label: str | None = None) -> list[R]:
    """Return `work(item)` for every item. The caller works too, so `work` may itself call this and add no thread."""
    threads = thread_count(n_jobs)
    if min(threads, len(items)) <= 1:
        return [work(item) for item in (progress(items, label) if label else items)]
    waiting, results = enumerate(items), dict[int, R]()

    def drain() -> None:
        try:
            for place, item in waiting:
                results[place] = work(item)
                bar.update()
        finally:
            deque(waiting, 0)  # After an error or an interrupt, no thread starts another item.

    with progress(None, label, total=len(items)) as bar:
        helpers = [_pool(threads - 1, os.getpid()).submit(drain) for _ in range(min(threads, len(items)) - 1)]
        try:
            drain()
        finally:
            for helper in [helper for helper in helpers if not helper.cancel()]:
                helper.result()
    return [results[place] for place in range(len(items))]


def spans(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into slices of at most `size`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS threads from spinning beside ours, and sums from depending on the number of cores."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Starting a thread can cost more than a small job. A forked `process` has none of its parent's."""
    return ThreadPoolExecutor(threads)
