"""Small copies of the examples' media, made anew so that no uploaded byte is ever served."""

import io
import wave

import numpy as np

from peakmix.media.files import unusable
from peakmix.runtime.limits import Limits

_SIDE, _SECONDS, _FRAMES = 96, 10, 12  # enough to tell what it is, and small enough for a card


def thumbnail(data: bytes, limits: Limits) -> bytes:
    """A picture, as a small JPEG."""
    from peakmix.media.images import decode_image

    decode_image(data, _SIDE, limits).save(out := io.BytesIO(), "JPEG", quality=85)
    return out.getvalue()


def short_sound(data: bytes, limits: Limits) -> bytes:
    """The first seconds of a sound, as WAV."""
    from peakmix.media.streams import SAMPLE_RATE, decode_audio

    if (samples := decode_audio(data, limits, _SECONDS)) is None:
        raise unusable("it has no sound")
    with wave.open(out := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return out.getvalue()


def short_clip(data: bytes, limits: Limits) -> bytes:
    """A silent digest of the whole clip."""
    import av

    from peakmix.media.streams import decode_frames

    frames = decode_frames(data, _FRAMES, _SIDE, limits)
    with av.open(out := io.BytesIO(), "w", format="webm") as container:
        stream = container.add_stream("libvpx", rate=6, options={"deadline": "realtime"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = (length + length % 2 for length in frames[0].size)
        for frame in [*map(av.VideoFrame.from_image, frames), None]:
            container.mux(stream.encode(frame))
    return out.getvalue()
