"""Media bytes as pixels and samples. A decoder gets a buffer and may open nothing else."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

import av
import av.container
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from peakmix.errors import PeakmixError
from peakmix.runtime.limits import Limits

SAMPLE_RATE = 16_000  # holds speech and most of what tells sounds apart
_IMAGE_FORMATS = ["PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF"]
_CONTAINERS = "wav,mp3,flac,ogg,aac,aiff,mov,matroska,avi,mpeg"
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<?xml")
_SEEK_FROM_SECONDS = 10  # a shorter clip may have only one keyframe to seek to


def unusable(reason: str) -> PeakmixError:
    """The refusal of one file. `reason` reads on from the file's name."""
    return PeakmixError("unusable_file", reason)


def decode_image(data: bytes, side: int, limits: Limits) -> Image.Image:
    """Upright, on white, in RGB, and no more than twice `side` across."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image: Image.Image = Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS)
        _check_pixels(*image.size, limits)
        image.draft(None, (2 * side, 2 * side))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
            deep = np.asarray(image, np.float32)
            full = 65535 if image.mode.startswith("I;16") else max(float(deep.max()), 1e-9)
            image = Image.fromarray((deep * (255 / full)).round().clip(0, 255).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        image = image.convert("RGB")
    except PeakmixError:
        raise
    except (
        Image.DecompressionBombError
    ):  # Pillow's own limit, which is the calling program's to set
        raise unusable("it has more pixels than the limit") from None
    except UnidentifiedImageError:
        raise unusable("it is not an image in a known format") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise unusable(f"the image is damaged: {error}") from None
    image.thumbnail((2 * side, 2 * side))
    return image


def decode_audio(
    data: bytes, limits: Limits, seconds: float = np.inf
) -> NDArray[np.float32] | None:
    """Mono samples, or None if the file has no sound track."""
    with _container(data, limits) as container:
        if not container.streams.audio:
            return None
        # Planar, with the mixing left to us: FFmpeg's own would make stereo louder than mono.
        resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE)
        parts, count = [np.zeros(0, np.float32)], 0
        for frame in chain(container.decode(audio=0), [None]):
            for part in resampler.resample(frame):
                parts.append(part.to_ndarray().mean(axis=0, dtype=np.float32))
                count += part.samples
            _check_seconds(count / SAMPLE_RATE, limits)
            if count >= seconds * SAMPLE_RATE:
                break
    return np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)


def decode_frames(data: bytes, count: int, side: int, limits: Limits) -> list[Image.Image]:
    """`count` frames, evenly spread over the clip."""
    with _container(data, limits) as container:
        if not container.streams.video:
            raise unusable("it has no pictures")
        stream = container.streams.video[0]
        _check_pixels(stream.codec_context.width, stream.codec_context.height, limits)
        if (container.duration or 0) > _SEEK_FROM_SECONDS * av.time_base:
            frames = list(_seek_frames(container, count))
        else:
            frames = _thinned_frames(container, count, limits)
        if not frames:
            raise unusable("it has no pictures")
        chosen = [frames[at] for at in np.linspace(0, len(frames) - 1, count).round().astype(int)]
        shrink = min(1.0, 2 * side / max(chosen[0].width, chosen[0].height))
        width, height = (
            max(1, round(length * shrink)) for length in (chosen[0].width, chosen[0].height)
        )
        scaler = VideoReformatter()
        pictures = [
            scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
            for frame in chosen
        ]
        turn = chosen[0].rotation
        return [
            Image.fromarray(picture.to_ndarray()).rotate(turn, expand=True) for picture in pictures
        ]


def _seek_frames(container: av.container.InputContainer, count: int) -> Iterator[av.VideoFrame]:
    for at in range(count):
        container.seek(
            (container.start_time or 0) + int((container.duration or 0) * (at + 0.5) / count)
        )
        yield from islice(container.decode(video=0), 1)


def _thinned_frames(
    container: av.container.InputContainer, count: int, limits: Limits
) -> list[av.VideoFrame]:
    """Every n-th frame, with n doubling so that few are ever held."""
    frames: list[av.VideoFrame] = []
    step = 1
    for at, frame in enumerate(container.decode(video=0)):
        _check_seconds(max(frame.time or 0, at / 240), limits)
        if at % step == 0:
            frames.append(frame)
        if len(frames) > 4 * count:
            frames, step = frames[::2], step * 2
    return frames


@contextmanager
def _container(data: bytes, limits: Limits) -> Iterator[av.container.InputContainer]:
    if data[:64].lstrip(b"\xef\xbb\xbf \r\n").startswith(_PLAYLISTS):
        raise unusable("it is a playlist, which names other files; upload the clip itself")
    guards = {"protocol_whitelist": "none", "format_whitelist": _CONTAINERS}
    try:
        with av.open(
            io.BytesIO(data), "r", container_options=guards, metadata_errors="ignore"
        ) as container:
            _check_seconds((container.duration or 0) / av.time_base, limits)
            for stream in (*container.streams.video, *container.streams.audio):
                if stream.codec_context is None:
                    raise unusable("it uses an unknown codec")
                stream.codec_context.thread_count = 1  # files are decoded in parallel already
            yield container
    except PeakmixError:
        raise
    except (av.FFmpegError, ValueError, OSError):
        raise unusable("it is damaged, or not audio or video in a known format") from None


def _check_pixels(width: int, height: int, limits: Limits) -> None:
    if width * height > limits.max_image_pixels:
        raise unusable(
            f"it is {width} x {height} pixels; the limit is {limits.max_image_pixels:,} in all"
        )


def _check_seconds(seconds: float, limits: Limits) -> None:
    if seconds > limits.max_clip_seconds:
        raise unusable(f"it is longer than the limit of {limits.max_clip_seconds:g} seconds")
