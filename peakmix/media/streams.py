"""Sounds and clips as samples and frames. A decoder gets a buffer and may open nothing else."""

import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby, islice
from typing import Any

import av
import av.container
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from peakmix.errors import PeakmixError
from peakmix.media.files import check_pixels, unusable
from peakmix.runtime.limits import Limits

SAMPLE_RATE = 16_000  # holds speech and most of what tells sounds apart
_CONTAINERS = "wav,mp3,flac,ogg,aac,aiff,mov,matroska,avi,mpeg"
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<?xml")
_SEEK_FROM_SECONDS = 10  # a shorter clip is soon decoded whole
_Container = av.container.InputContainer


def decode_audio(
    data: bytes, limits: Limits, seconds: float = np.inf
) -> NDArray[np.float32] | None:
    """Mono samples, or None if the file has no sound track."""
    with _container(data, limits) as container:
        if not container.streams.audio:
            return None
        parts, count = [np.zeros(0, np.float32)], 0
        for part in _resampled(_frames(container, _known(container.streams.audio))):
            parts.append(part.to_ndarray().mean(axis=0, dtype=np.float32))
            _check_seconds((count := count + part.samples) / SAMPLE_RATE, limits)
            if count >= seconds * SAMPLE_RATE:
                break
    return np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)


def sample_rate(data: bytes, limits: Limits) -> int:
    """That of a file which has sound, before `decode_audio` changes it."""
    with _container(data, limits) as container:
        return int(_known(container.streams.audio).codec_context.sample_rate or SAMPLE_RATE)


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """A stream may change its rate or its channels on the way."""
    for _, run in groupby(frames, lambda each: (each.rate, each.layout.name, each.format.name)):
        # Planar, with the mixing left to us: FFmpeg's own would make stereo louder than mono.
        resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE)
        for frame in chain(run, [None]):
            yield from resampler.resample(frame)


def _known(streams: Sequence[Any]) -> Any:
    """The first that can be decoded. An iPhone's spatial sound track cannot."""
    if not (known := [stream for stream in streams if stream.codec_context is not None]):
        raise unusable("it uses an unknown codec")
    known[0].codec_context.thread_count = 1  # files are decoded in parallel already
    return known[0]


def _frames(container: _Container, stream: Any) -> Iterator[Any]:
    """Past bad packets, unless most are bad."""
    good = bad = 0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            bad += 1
        else:
            good += 1
            yield from frames
    if bad >= good:
        raise unusable("it is damaged")


def decode_frames(
    data: bytes, count: int, side: int, limits: Limits, exact: bool = True
) -> list[Image.Image]:
    """`count` frames, evenly spread. Unless `exact`, a long clip gives the nearest keyframes."""
    with _container(data, limits) as container:
        if not container.streams.video:
            raise unusable("it has no pictures")
        stream = _known(container.streams.video)
        check_pixels(stream.codec_context.width, stream.codec_context.height, limits)
        if (container.duration or 0) > _SEEK_FROM_SECONDS * av.time_base:
            frames = list((_sought if exact else _keyframes)(container, stream, count))
        else:
            frames = _thinned(_frames(container, stream), count, limits)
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


def _sought(container: _Container, stream: Any, count: int) -> Iterator[av.VideoFrame]:
    """Each is decoded from the keyframe before it, or from the last one taken if that is nearer."""
    times = [(p.pts, p.is_keyframe) for p in container.demux(stream) if p.pts is not None]
    keys = sorted(time for time, is_key in times if is_key)
    if not keys:
        yield from _keyframes(container, stream, count)
        return
    span, start, frames = max(times)[0] - keys[0], None, iter(list[av.VideoFrame]())
    for wanted in (keys[0] + span * (at + 0.5) / count for at in range(count)):
        if (key := keys[bisect_right(keys, wanted) - 1]) != start:
            container.seek(start := key, stream=stream)
            frames = _frames(container, stream)
        yield from islice((each for each in frames if each.pts is None or each.pts >= wanted), 1)


def _keyframes(container: _Container, stream: Any, count: int) -> Iterator[av.VideoFrame]:
    for at in range(count):
        container.seek(
            (container.start_time or 0) + int((container.duration or 0) * (at + 0.5) / count)
        )
        yield from islice(_frames(container, stream), 1)


def _thinned(every: Iterator[av.VideoFrame], count: int, limits: Limits) -> list[av.VideoFrame]:
    """Every n-th frame, with n doubling so that few are ever held."""
    frames: list[av.VideoFrame] = []
    step = 1
    for at, frame in enumerate(every):
        _check_seconds(max(frame.time or 0, at / 240), limits)
        if at % step == 0:
            frames.append(frame)
        if len(frames) > 4 * count:
            frames, step = frames[::2], step * 2
    return frames


@contextmanager
def _container(data: bytes, limits: Limits) -> Iterator[_Container]:
    if data[:64].lstrip(b"\xef\xbb\xbf \r\n").startswith(_PLAYLISTS):
        raise unusable("it is a playlist, which names other files; upload the clip itself")
    guards = {"protocol_whitelist": "none", "format_whitelist": _CONTAINERS}
    try:
        with av.open(
            io.BytesIO(data), "r", container_options=guards, metadata_errors="ignore"
        ) as container:
            _check_seconds((container.duration or 0) / av.time_base, limits)
            yield container
    except PeakmixError:
        raise
    except (av.FFmpegError, ValueError, OSError):
        raise unusable("it is damaged, or not audio or video in a known format") from None


def _check_seconds(seconds: float, limits: Limits) -> None:
    if seconds > limits.max_clip_seconds:
        raise unusable(f"it is longer than the limit of {limits.max_clip_seconds:g} seconds")
