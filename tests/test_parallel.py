import multiprocessing
import threading
import time

import pytest

from clearwood.parallel import thread_count, thread_map


def test_nested_maps_keep_their_order_and_their_number_of_threads():
    seen = set()

    def inner(item):
        seen.add(threading.get_ident())
        time.sleep(0.001)
        return -item

    found = thread_map(lambda count: thread_map(inner, range(count), 2), range(12), 2)
    assert found == [[-item for item in range(count)] for count in range(12)]
    assert len(seen) <= thread_count(2)


@pytest.mark.parametrize("bad", [0, 1, 2])
def test_an_error_comes_back_and_stops_the_rest(bad):
    started = []

    def work(item):
        started.append(item)
        time.sleep(0.002)
        return 1 / (item - bad)

    with pytest.raises(ZeroDivisionError):
        thread_map(work, range(2_000), 2)
    assert len(started) < 2_000


def squares(count):
    return thread_map(lambda item: item**2, range(count), 2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_map_too():
    with_threads = squares(5)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(squares, [5]).get(60) == with_threads == [0, 1, 4, 9, 16]
