"""A picture's bytes as pixels. A decoder gets a buffer and may open nothing else."""

import io
import warnings
from contextlib import suppress

import av
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from peakmix.errors import PeakmixError
from peakmix.formats.mediums import HEIF
from peakmix.media.files import check_pixels, unusable
from peakmix.media.streams import decode_frames
from peakmix.runtime.arrays import Floats
from peakmix.runtime.limits import Limits

_FORMATS = ["PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "PPM"]
_STRAY = 0.1  # percent of a deep image's pixels at either end, such as a sensor's hot ones
_PALE = 200  # of 255: what has next to nothing darker vanishes on white


def decode_image(data: bytes, side: int, limits: Limits, stretch: bool = True) -> Image.Image:
    """Upright, on white, in RGB, and no more than twice `side` across.

    With `stretch`, what would come out blank is brought out: a deep image fills the range from
    black to white, and a white drawing on transparency is inverted.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # of size, and of odd metadata
            image = _opened(data, side, limits)
            check_pixels(*image.size, limits)
            image.draft(None, (2 * side, 2 * side))
            plain = _on_white(_eight_bits(image, data, stretch), stretch)
            image = _upright(plain, _orientation(image))
    except PeakmixError:
        raise
    except Image.DecompressionBombError:  # Pillow's own limit, which is the program's to set
        raise unusable("it has more pixels than the limit") from None
    except UnidentifiedImageError:
        raise unusable("it is not an image in a known format") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's readers let through whatever a damaged file causes
        raise unusable(f"the image is damaged: {error}") from None
    image.thumbnail((2 * side, 2 * side))
    return image


def _opened(data: bytes, side: int, limits: Limits) -> Image.Image:
    if HEIF.match(data):
        file = pillow_heif.open_heif(io.BytesIO(data))
        check_pixels(file.size[0], file.size[1], limits)
        return Image.frombytes(file.mode, file.size, file.data, "raw", file.mode, file.stride)
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    except (UnidentifiedImageError, ValueError, TypeError):  # Pillow gives up on odd EXIF data
        if data[4:12] == b"ftypavif":
            return decode_frames(data, 1, side, limits)[0]
        return Image.open(io.BytesIO(data.replace(b"Exif\0\0", bytes(6), 1)), formats=["JPEG"])


def _orientation(image: Image.Image) -> object:
    """None for a TIFF, which turns itself as it loads."""
    with suppress(Exception):  # metadata is no reason to lose a picture
        return None if image.format == "TIFF" else image.getexif().get(ExifTags.Base.Orientation)
    return None


def _upright(image: Image.Image, turn: object) -> Image.Image:
    """By that one tag, since Pillow would write all the others anew, and fail on odd ones."""
    if not isinstance(turn, int) or not 1 < turn <= 8:
        return image
    plain = Image.fromarray(np.asarray(image))
    plain.getexif()[ExifTags.Base.Orientation] = turn
    return ImageOps.exif_transpose(plain)


def _eight_bits(image: Image.Image, data: bytes, stretch: bool) -> Image.Image:
    """Pillow would clip a deep grey image at 255, and keep the high byte of one in colour."""
    if image.mode.startswith(("I", "F")):
        deep = np.asarray(image, np.float32)
        full = 65535 if image.mode.startswith("I;16") else max(float(deep.max()), 1e-9)
    elif stretch and image.mode == "RGB" and ";16" in str(getattr(image, "tile", "")):
        if image.format not in ("PNG", "TIFF"):
            return image
        decoder = av.CodecContext.create(image.format.lower(), "r")
        (frame,) = decoder.decode(av.Packet(data))  # type: ignore[attr-defined]
        deep, full = frame.to_ndarray(format="rgb48le").astype(np.float32), 65535
    else:
        return image
    low, high = (stretch and _range(deep)) or (0, full)
    scaled = np.nan_to_num((deep - low) * (255 / (high - low)))
    return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))


def _range(deep: Floats) -> tuple[float, float] | None:
    """None if all its values are the same."""
    known = deep[np.isfinite(deep)]
    for stray in (_STRAY, 0) if len(known) else ():
        low, high = np.percentile(known, [stray, 100 - stray]).tolist()
        if low < high:
            return low, high
    return None


def _on_white(image: Image.Image, stretch: bool) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    if stretch and _is_pale(image):
        image = Image.merge(
            "RGBA", [*ImageOps.invert(image.convert("RGB")).split(), image.split()[3]]
        )
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _is_pale(image: Image.Image) -> bool:
    """Whether its shape lies in its transparency alone."""
    pixels = np.asarray(image)[:: 1 + image.height // 512, :: 1 + image.width // 512]
    solid = pixels[..., 3] > pixels[..., 3].max() // 2
    return bool(0 < solid.mean() < 0.99 and (pixels[solid, :3].min(axis=1) > _PALE).mean() > 0.99)
