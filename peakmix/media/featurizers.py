"""A featurizer for each medium. Decoders and encoders are optional packages, imported on use."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from peakmix.media.featurizer import Featurizer, Pooling
from peakmix.media.files import Opener
from peakmix.media.sounds import Sounds, SoundTracks
from peakmix.media.tfidf import Tfidf
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderPin
from peakmix.runtime.limits import Limits

if TYPE_CHECKING:
    from PIL.Image import Image

_ENCODED_FRAMES = [2, 5]  # of eight: a third and two thirds of the way through
_MOTION_GAIN = 10  # brings a usual clip's motion to about the length of its looks


class Texts(Featurizer, frozen=True):
    """By a sentence encoder, or by `tfidf`."""

    kind: Literal["text"] = "text"
    tfidf: Tfidf | None = None
    window: int = 256
    """How many tokens the encoder reads at once."""
    pooling: Pooling = "mean"

    @classmethod
    def by(cls, pin: EncoderPin, context: Context) -> Self:
        """Read as the encoder's own files say."""
        from peakmix.media.pretrained import text_habits

        window, pooling = text_habits(context.encoders.folder(pin))
        return cls(encoder=pin, window=window, pooling=pooling)

    def items(self, cell: str) -> list[str]:
        """A text is one."""
        return [cell]

    def blank(self) -> Any:
        """One letter."""
        return "a"

    def decode(self, cell: str, open_file: Opener, limits: Limits) -> Any:
        """The cell itself."""
        return cell

    def encode(self, decoded: list[Any], context: Context, device: Device) -> Floats:
        """Vectors of unit length."""
        if self.tfidf:
            return self.tfidf(decoded)
        from peakmix.media.pretrained import encode_texts

        assert self.encoder
        folder = context.encoders.folder(self.encoder)
        return encode_texts(folder, decoded, device, self.window, self.pooling)


class _Visual(Featurizer, frozen=True):
    side: int = 168
    """Of the square that an encoder sees. At 112, photographs cluster far worse."""

    @classmethod
    def by(cls, pin: EncoderPin | None, context: Context) -> Self:
        """At a size that the encoder takes, if there is one."""
        if not pin:
            return cls()
        from peakmix.media.pretrained import image_side

        return cls(encoder=pin, side=image_side(context.encoders.folder(pin)))

    @property
    def _decoded_side(self) -> int:
        from peakmix.media.signals import SIDE

        return self.side if self.encoder else SIDE

    def _looks(self, images: "list[Image]", context: Context, device: Device) -> Floats:
        if self.encoder:
            from peakmix.media.pretrained import encode_images

            return encode_images(context.encoders.folder(self.encoder), images, self.side, device)
        from peakmix.media.signals import image_features

        return np.array(list(map(image_features, images)))


class Pictures(_Visual, frozen=True):
    """By an image encoder, or by edges and colours."""

    kind: Literal["image"] = "image"

    def blank(self) -> Any:
        """A black square."""
        from PIL import Image

        return Image.new("RGB", (8, 8))

    def still(self, data: bytes, side: int, limits: Limits) -> "Image":
        """The picture itself."""
        from peakmix.media.images import decode_image

        return decode_image(data, side, limits, stretch=self.version > 1)

    def decode(self, cell: str, open_file: Opener, limits: Limits) -> Any:
        """No larger than is needed."""
        return self.still(open_file(cell), self._decoded_side, limits)

    def encode(self, decoded: list[Any], context: Context, device: Device) -> Floats:
        """What each looks like."""
        return self._looks(decoded, context, device)


class Clips(_Visual, frozen=True):
    """Two frames as pictures, and the motion over all."""

    kind: Literal["video"] = "video"

    def blank(self) -> Any:
        """Black frames."""
        from peakmix.media.signals import FRAMES

        return [Pictures().blank()] * FRAMES

    def still(self, data: bytes, side: int, limits: Limits) -> "Image":
        """One frame."""
        from peakmix.media.streams import decode_frames

        return decode_frames(data, 1, side, limits)[0]

    def decode(self, cell: str, open_file: Opener, limits: Limits) -> Any:
        """Frames at even steps."""
        from peakmix.media.signals import FRAMES
        from peakmix.media.streams import decode_frames

        return decode_frames(open_file(cell), FRAMES, self._decoded_side, limits, self.version > 1)

    def encode(self, decoded: list[Any], context: Context, device: Device) -> Floats:
        """Looks, and then motion."""
        from peakmix.media.signals import motion_features

        stills = [frames[at] for frames in decoded for at in _ENCODED_FRAMES]
        looks = self._looks(stills, context, device).reshape(len(decoded), len(_ENCODED_FRAMES), -1)
        motion = np.array(list(map(motion_features, decoded)))
        return np.hstack([looks.mean(axis=1), _MOTION_GAIN * motion])


AnyFeaturizer = Annotated[
    Texts | Pictures | Clips | Sounds | SoundTracks, Field(discriminator="kind")
]
