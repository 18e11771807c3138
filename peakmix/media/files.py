"""The bytes that a media cell stands for."""

import base64
import binascii
from collections.abc import Callable

from peakmix.errors import PeakmixError
from peakmix.formats.archive import DAMAGE, Archive
from peakmix.runtime.limits import Limits

Opener = Callable[[str], bytes]


def unusable(reason: str) -> PeakmixError:
    """The refusal of one file. `reason` reads on from the file's name."""
    return PeakmixError("unusable_file", reason)


def check_pixels(width: int, height: int, limits: Limits) -> None:
    """Of a picture or a frame, before it is decoded."""
    if width * height > (most := limits.max_image_pixels):
        raise unusable(f"it is {width} x {height} pixels; the limit is {most:,} in all")


def read_cell(archive: Archive | None, cell: str) -> bytes:
    """The bytes of a `data:` URI, or of a member of the upload. Nothing else is ever opened."""
    if cell.startswith("data:"):
        header, _, payload = cell.partition(",")
        try:
            if header.endswith(";base64"):
                return base64.b64decode(payload)
        except (binascii.Error, ValueError):
            pass
        raise unusable("its data: URI is not in base64")
    if archive is None:
        raise unusable("it is not a data: URI; paths and URLs are never opened")
    try:
        with archive.open(archive.find(cell)) as file:
            return file.read()
    except DAMAGE:
        raise unusable("its copy in the zip is damaged") from None
