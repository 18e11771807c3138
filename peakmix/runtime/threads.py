"""How work shares the cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import pyarrow as pa
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def threads() -> ThreadPoolExecutor:
    """A thread for each core, or as many as `OMP_NUM_THREADS` says."""
    return ThreadPoolExecutor(pa.cpu_count())


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order, on those threads."""
    with threads() as pool:
        yield from pool.map(work, items)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[object]:
    """NumPy's idle threads spin, and would take the cores from PyTorch's and from our own."""
    return _thread_pools().limit(limits=1, user_api="blas")  # type: ignore[no-any-return]
