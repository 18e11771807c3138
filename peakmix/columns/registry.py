"""The column types by name. Each name in `options.ColumnType` is a file here, with its class."""

from importlib import import_module
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, SerializeAsAny

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column
from peakmix.options import ColumnType

TYPES: dict[ColumnType, type[Column]] = {
    name: getattr(import_module(f"peakmix.columns.{name}"), name.title())
    for name in get_args(ColumnType)
}
SIGNS = {name: sign for each in TYPES.values() for name, sign in each.signs.items()}
"""Every pattern that some type wants counted."""


def _of_its_type(stored: Any) -> Any:
    return TYPES[stored["type"]].stored(stored) if isinstance(stored, dict) else stored


AnyColumn = Annotated[SerializeAsAny[Column], BeforeValidator(_of_its_type)]


def serving(wanted: ColumnType, clues: Clues) -> ColumnType:
    """The type that the user set, or a finer one that does its work for these cells."""
    finer = (
        name for name, each in TYPES.items() if each.serves == wanted and each.recognize(clues)
    )
    return next(finer, wanted)


def recognize(clues: Clues) -> tuple[ColumnType, str]:
    """The first type that claims the column, and its reason."""
    return next((name, why) for name, each in TYPES.items() if (why := each.recognize(clues)))
