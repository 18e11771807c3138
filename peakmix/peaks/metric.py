"""The one distance: Euclidean, between points that may stand for outer products.

A point cut at `splits` into factors x_1, x_2, ... stands for their outer product, and the inner
product of two such tensors is the product of their factors' inner products. So the tensor is
never built. With no splits this is the ordinary distance. Works on arrays and on tensors.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import imul
from typing import Any, TypeVar

Matrix = TypeVar("Matrix", bound=Any)


def _factors(splits: Sequence[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise([0, *splits, None])]


def inner(a: Matrix, b: Matrix, splits: Sequence[int]) -> Matrix:
    """Of each row of `a` with each row of `b`."""
    return reduce(imul, (a[:, part] @ b[:, part].T for part in _factors(splits)))  # type: ignore[no-any-return]


def paired_inner(a: Matrix, b: Matrix, splits: Sequence[int]) -> Matrix:
    """Of each row of `a` with the same row of `b`."""
    return reduce(imul, ((a[..., part] * b[..., part]).sum(-1) for part in _factors(splits)))  # type: ignore[no-any-return]


def squared_distances(a: Matrix, b: Matrix, splits: Sequence[int] = ()) -> Matrix:
    """From each row of `a` to each row of `b`. Rounding can put a zero on either side."""
    squared = inner(a, b, splits)
    squared *= -2
    squared += paired_inner(b, b, splits)
    squared += paired_inner(a, a, splits)[:, None]
    return squared


def paired_squared_distances(a: Matrix, b: Matrix, splits: Sequence[int]) -> Matrix:
    """From each row of `a` to the same row of `b`."""
    if not splits:
        gap = a - b
        return (gap * gap).sum(-1)  # type: ignore[no-any-return]
    own = paired_inner(a, a, splits) + paired_inner(b, b, splits)
    return abs(own - 2 * paired_inner(a, b, splits))  # type: ignore[no-any-return]
