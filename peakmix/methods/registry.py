"""The methods by name."""

from collections.abc import Callable
from typing import Any

from peakmix.methods.auto.method import Auto
from peakmix.methods.base import Method
from peakmix.methods.papers.dpc_sdae import DpcSdae
from peakmix.methods.papers.hocfs import Hocfs
from peakmix.options import MethodName, Options

_METHODS: dict[MethodName, Callable[[Any], Method[Any]]] = {
    "auto": Auto,
    "dpc-sdae": DpcSdae,
    "hocfs": Hocfs,
}


def method_of(options: Options) -> Method[Any]:
    """The method that the options name, with its settings."""
    return _METHODS[options.method](options.method_params())
