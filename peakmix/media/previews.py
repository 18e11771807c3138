"""Small copies of the examples' media, made anew so that no uploaded byte is ever served."""

import io
import wave
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.media.columns import Opener
from peakmix.runtime.limits import Limits
from peakmix.runtime.threads import in_parallel
from peakmix.tables.schema import Column

MEDIA_TYPES = {
    "text": "text/plain; charset=utf-8",
    "image": "image/jpeg",
    "audio": "audio/wav",
    "video": "video/webm",
}
_SIDE, _SECONDS, _FRAMES, _CHARACTERS = 96, 10, 12, 500


def preview_name(place: int, row: int) -> str:
    return f"{row}-{place}"


def write_previews(
    examples: Sequence[tuple[int, Column, int, str]],
    open_file: Opener | None,
    folder: Path,
    limits: Limits,
) -> None:
    def write(example: tuple[int, Column, int, str]) -> None:
        place, column, row, cell = example
        target = folder / preview_name(place, row)
        if column.type == "text":
            target.write_bytes(cell[:_CHARACTERS].encode())
        elif open_file:
            make = {"image": _thumbnail, "audio": _sound, "video": _clip}[column.type]
            with suppress(PeakmixError):  # the job lists unusable files already
                target.write_bytes(make(open_file(cell), limits))

    if examples:
        folder.mkdir()
        list(in_parallel(write, examples))


def _thumbnail(data: bytes, limits: Limits) -> bytes:
    from peakmix.media.decode import decode_image

    decode_image(data, _SIDE, limits).save(out := io.BytesIO(), "JPEG", quality=85)
    return out.getvalue()


def _sound(data: bytes, limits: Limits) -> bytes:
    from peakmix.media.decode import SAMPLE_RATE, decode_audio, unusable

    if (samples := decode_audio(data, limits, _SECONDS)) is None:
        raise unusable("it has no sound")
    with wave.open(out := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return out.getvalue()


def _clip(data: bytes, limits: Limits) -> bytes:
    """A silent digest of the whole clip."""
    import av

    from peakmix.media.decode import decode_frames

    frames = decode_frames(data, _FRAMES, _SIDE, limits)
    with av.open(out := io.BytesIO(), "w", format="webm") as container:
        stream = container.add_stream("libvpx", rate=6, options={"deadline": "realtime"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = (length + length % 2 for length in frames[0].size)
        for frame in [*map(av.VideoFrame.from_image, frames), None]:
            container.mux(stream.encode(frame))
    return out.getvalue()
