"""The bytes that a media cell stands for."""

import base64
import binascii
import zipfile
import zlib
from collections.abc import Callable

from peakmix.errors import PeakmixError
from peakmix.formats.archive import Archive

Opener = Callable[[str], bytes]


def read_cell(archive: Archive | None, cell: str) -> bytes:
    """The bytes of a `data:` URI, or of a member of the upload. Nothing else is ever opened."""
    if cell.startswith("data:"):
        header, _, payload = cell.partition(",")
        try:
            if header.endswith(";base64"):
                return base64.b64decode(payload)
        except (binascii.Error, ValueError):
            pass
        raise PeakmixError("unusable_file", "its data: URI is not in base64")
    if archive is None:
        raise PeakmixError(
            "unusable_file", "it is not a data: URI; paths and URLs are never opened"
        )
    try:
        with archive.open(archive.find(cell)) as file:
            return file.read()
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise PeakmixError("unusable_file", "its copy in the zip is damaged") from None
