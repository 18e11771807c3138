"""Which medium a file holds, and which files a cell names."""

import ast
import re
from contextlib import suppress
from itertools import chain

from peakmix.options import ColumnType

SUFFIXES: dict[ColumnType, list[str]] = {
    "image": [
        "png", "jpg", "jpeg", "jfif", "gif", "bmp", "webp", "tif", "tiff", "avif", "heic", "heif",
        "pbm", "pgm", "ppm",
    ],
    "audio": ["wav", "mp3", "flac", "ogg", "oga", "opus", "m4a", "aac", "aif", "aiff"],
    "video": ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg"],
}  # fmt: skip
START = 64  # bytes that hold any signature
HEIF = re.compile(rb".{4}ftyp(?:.{4}){0,8}?he[iv][cxms]", re.DOTALL)
_BY_SUFFIX = {suffix: medium for medium, suffixes in SUFFIXES.items() for suffix in suffixes}
_SIGNATURES: dict[ColumnType, bytes] = {
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|RIFF.{4}WEBP|II[*+]\0|MM\0[*+]"
    rb"|P[1-6]\s+(?:#|\d+\s+\d)|.{4}ftyp(?:avi[fs]|he[iv][cxms]|m[is]f1)",
    "audio": rb"(?:RIFF|RF64).{4}WAVE|ID3[\x02-\x04]|fLaC|OggS|FORM.{4}AIF|.{4}ftypM4[AB]"
    rb"|\xff[\xe2\xe3\xf1-\xf3\xf9-\xfb]",
    "video": rb".{4}ftyp|\x1aE\xdf\xa3|RIFF.{4}AVI |\0\0\x01\xba",
}
_AFTER_A_NAME = re.compile(
    rf"(\.(?:{'|'.join(chain(*SUFFIXES.values()))})) *[;|,\r\n]\s*", re.IGNORECASE
)
_INLINE = re.compile(r"data:[^,]{0,200},[\w+/=\s]*?(?=\s*(?:data:|[^\w+/=\s]|$))")
_LONGEST_LIST = 100_000  # characters: hundreds of long paths


def suffix_of(name: str) -> str:
    """In lower case."""
    return name.rpartition(".")[2].casefold()


def medium_of(name: str, start: bytes) -> ColumnType | None:
    """By its first bytes. Its name speaks for a damaged file, and for sound in a container."""
    named = _BY_SUFFIX.get(suffix_of(name))
    found = (each for each, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL))
    medium = next(found, named)
    return named if (medium, named) == ("video", "audio") else medium


def files_in(cell: str) -> list[str]:
    """A cell may hold several: as a list, or with commas, semicolons, bars or line breaks."""
    if cell.lstrip("[\"' ").startswith("data:"):
        return _INLINE.findall(cell) if cell[0] == "[" or cell.count("data:") > 1 else [cell]
    if cell.startswith("[") and len(cell) < _LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [str(each).strip() for each in ast.literal_eval(cell) if each]
    return list(filter(None, _AFTER_A_NAME.sub("\\1\0", cell).split("\0")))
