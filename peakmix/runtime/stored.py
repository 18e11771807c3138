"""Immutable records of arrays and plain values, saved as one safetensors file with JSON inside."""

import hashlib
import json
from typing import Annotated, Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo
from safetensors import SafetensorError

from peakmix.errors import PeakmixError

FORMAT_VERSION = 4
_FIRST_CHECKED = 3  # earlier formats have no checksum


def _set_aside(array: NDArray[Any], info: SerializationInfo[Any]) -> str:
    name = str(len(info.context))
    info.context[name] = np.ascontiguousarray(array)
    return name


def _fetch(value: Any, info: ValidationInfo[Any]) -> NDArray[Any]:
    return np.asarray(info.context[value] if isinstance(value, str) else value)


Array = Annotated[NDArray[Any], PlainValidator(_fetch), PlainSerializer(_set_aside)]


class Stored(BaseModel, frozen=True):
    """A record whose `Array` fields become tensors of the file, and whose others become JSON."""

    @property
    def size(self) -> int:
        """Roughly its bytes in memory, where objects are far larger than their JSON."""
        arrays: dict[str, NDArray[Any]] = {}
        return 10 * len(self.model_dump_json(context=arrays)) + sum(
            a.nbytes for a in arrays.values()
        )

    def fingerprint(self) -> tuple[str | bytes, ...]:
        """Equal for records with the same content."""
        arrays: dict[str, NDArray[Any]] = {}
        return self.model_dump_json(context=arrays), *(a.tobytes() for a in arrays.values())

    def to_bytes(self) -> bytes:
        """In the current format."""
        arrays: dict[str, NDArray[Any]] = {}
        fields = self.model_dump_json(context=arrays)
        header = {"peakmix": str(FORMAT_VERSION), "json": fields}
        return safetensors.numpy.save(arrays, header | {"sha256": _checksum(header, arrays)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """In the current format or any earlier one. A file that fails its checksum is refused."""
        try:
            arrays = safetensors.numpy.load(data)
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
            version = int(header["peakmix"])
            if version <= FORMAT_VERSION:
                checked = version >= _FIRST_CHECKED or "sha256" in header
                if checked and header.get("sha256") != _checksum(header, arrays):
                    raise ValueError("the checksum differs")
                return cls.model_validate_json(header["json"], context=arrays)
        except (SafetensorError, KeyError, ValueError) as error:
            message = "The file is damaged, or is not a Peakmix model. Restore it, or fit again."
            raise PeakmixError("unreadable_model", message) from error
        message = f"The model has format {version}, which needs a later release of Peakmix."
        raise PeakmixError("unreadable_model", message)


def _checksum(header: dict[str, str], arrays: dict[str, NDArray[Any]]) -> str:
    forms = {name: (each.dtype.str, each.shape) for name, each in sorted(arrays.items())}
    digest = hashlib.sha256(json.dumps([header["peakmix"], header["json"], forms]).encode())
    for name in forms:
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
