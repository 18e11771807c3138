"""Peakmix: clusters for mixed-type tables and multimodal records, with no parameter to set."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from peakmix.client import Client
    from peakmix.errors import PeakmixError, PeakmixWarning
    from peakmix.estimator import PeakMix
    from peakmix.loaded import load

__version__ = "0.1.0"
__all__ = ["Client", "PeakMix", "PeakmixError", "PeakmixWarning", "load"]
_HOMES = {
    "Client": "client",
    "PeakMix": "estimator",
    "PeakmixError": "errors",
    "PeakmixWarning": "errors",
    "load": "loaded",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that scoring and the command's help never wait for PyTorch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'peakmix' has no attribute {name!r}")
    return getattr(import_module(f"peakmix.{_HOMES[name]}"), name)
