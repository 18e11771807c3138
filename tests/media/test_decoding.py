"""Files as cameras, instruments and editors write them."""

import io

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw

from peakmix import PeakmixError
from peakmix.media.images import decode_image
from peakmix.media.streams import decode_audio, decode_frames
from peakmix.runtime.limits import Limits
from tests.support import media

RANDOM = np.random.default_rng(0)
INK = np.asarray(media.drawing(2, RANDOM, 32).convert("L")) < 128


def seen(data, **options):
    return np.asarray(decode_image(data, 32, Limits(), **options))


def deep_color(values):
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = 32, 32, "rgb48be"
    return bytes(codec.encode(av.VideoFrame.from_ndarray(np.dstack([values] * 3), "rgb48be"))[0])


def icon(shade):
    pixels = np.dstack([np.full((32, 32, 3), shade), 255 * INK]).astype(np.uint8)
    return media.encoded(Image.fromarray(pixels))


DIM = np.where(INK, 3, 123).astype(np.uint16)
HOT, GAPS = DIM.copy(), np.where(INK, -5e-4, 2e-4).astype(np.float32)
HOT[0, 0], GAPS[16, 16], GAPS[0, 0] = 65535, np.nan, np.inf
PLAIN = Image.fromarray(~INK).convert("RGB")


def heic(image):
    pillow_heif.from_pillow(image).save(out := io.BytesIO(), quality=90)
    return out.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: icon(255), id="white on transparency"),
        pytest.param(lambda: icon(235), id="pale on transparency"),
        pytest.param(lambda: icon(0), id="black on transparency"),
        pytest.param(lambda: media.encoded(Image.fromarray(DIM), "TIFF"), id="dim"),
        pytest.param(lambda: media.encoded(Image.fromarray(HOT)), id="dim, with a hot pixel"),
        pytest.param(lambda: deep_color(DIM), id="dim, in colour"),
        pytest.param(lambda: media.encoded(Image.fromarray(GAPS), "TIFF"), id="floats with NaN"),
        pytest.param(lambda: media.encoded(PLAIN.convert("L"), "PPM"), id="pgm"),
        pytest.param(lambda: heic(PLAIN), id="heic"),
    ],
)
def test_a_shape_is_seen_however_it_is_stored(make):
    assert np.array_equal(seen(make()).mean(axis=2) < 128, INK)


def test_a_stored_model_sees_a_file_as_it_always_has():
    assert seen(icon(255), stretch=False).min() == 255
    assert seen(media.encoded(Image.fromarray(DIM)), stretch=False).max() == 0


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_a_turned_picture_is_turned_once(form):
    (turned := Image.Exif())[0x0112] = 6
    found = seen(media.encoded(PLAIN, form, exif=turned)).mean(axis=2) < 128
    assert (found == np.rot90(INK, -1)).mean() > 0.99


@pytest.mark.parametrize("form", ["JPEG", "AVIF"])
def test_no_exif_data_loses_a_picture(form):
    tags = Image.Exif()
    tags.update({0x0112: 1 if form == "AVIF" else 3, 0x010F: "maker", 0x011A: 72.0, 0x0128: 2})
    data = media.encoded(PLAIN, form, exif=tags)
    start, random = data.index(b"MM\0*"), np.random.default_rng(0)
    for _ in range(300):
        odd = bytearray(data)
        odd[start + random.integers(50)] = random.choice([0, 1, 2, 5, 7, 11, 135, 255])
        assert abs((seen(bytes(odd)).mean(axis=2) < 128).mean() - INK.mean()) < 0.02


def test_a_bad_packet_costs_only_itself():
    data = bytearray(media.packed(media.samples(1, RANDOM, 2), "mp3", "libmp3lame", 16_000))
    whole = len(decode_audio(bytes(data), Limits()))
    packet = [each.pos for each in av.open(io.BytesIO(data)).demux()][20]
    data[packet + 4 : packet + 20] = b"\xff" * 16
    with pytest.raises(av.FFmpegError):
        list(av.open(io.BytesIO(data)).decode())
    assert 0.9 * whole < len(decode_audio(bytes(data), Limits())) < whole


def test_a_track_in_an_unknown_codec_is_passed_over():
    clip = media.clip(0, RANDOM).replace(b"mp4a", b"zzzz")
    at = clip.rindex(b"esds")
    clip = clip[:at] + b"free" + clip[at + 4 :]
    assert len(decode_frames(clip, 4, 32, Limits())) == 4
    with pytest.raises(PeakmixError, match="unknown codec"):
        decode_audio(clip, Limits())


@pytest.mark.parametrize("keyframe_every", [7, 1000])
def test_a_long_clip_keeps_its_motion(keyframe_every):
    with av.open(out := io.BytesIO(), "w", format="mp4") as container:
        options = {"g": str(keyframe_every), "sc_threshold": "0"}
        video = container.add_stream("libx264", rate=5, width=96, height=16, options=options)
        for at in range(80):
            ImageDraw.Draw(frame := Image.new("RGB", (96, 16))).rectangle(
                [at, 0, at + 1, 15], "white"
            )
            container.mux(video.encode(av.VideoFrame.from_image(frame)))
        container.mux(video.encode())
    frames = decode_frames(out.getvalue(), 8, 48, Limits())
    places = [np.asarray(each).sum(axis=(0, 2)).argmax() for each in frames]
    assert places == pytest.approx(range(5, 80, 10), abs=1.5)
