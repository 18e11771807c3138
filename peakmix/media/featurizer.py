"""How one column's text or media become vectors. It is stored with the model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.media.tfidf import Tfidf
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderPin
from peakmix.runtime.stored import Stored
from peakmix.runtime.threads import in_parallel

if TYPE_CHECKING:
    from PIL.Image import Image

Kind = Literal["text", "image", "audio", "video", "sound_track"]
Item = str | Callable[[], bytes] | None
"""A text, a way to get a file's bytes, or nothing."""
_ENCODED_FRAMES = [2, 5]
_MOTION_GAIN = 10


class Featurizer(Stored, frozen=True):
    kind: Kind
    width: int = 0
    encoder: EncoderPin | None = None
    tfidf: Tfidf | None = None
    side: int = 168
    """Of the square that an encoder sees. At 112, photographs cluster far worse."""

    def __call__(
        self, items: Sequence[Item], context: Context, device: Device = "cpu"
    ) -> tuple[Floats, dict[int, str]]:
        """A vector for each item, NaN where there is none; and why each unusable one is so."""
        faults: dict[int, str] = {}

        def decode(at: int) -> Any:
            try:
                item = items[at]
                return self._decode(item(), context) if callable(item) else item or None
            except PeakmixError as error:
                faults[at] = error.message
                return None

        decoded = items if self.kind == "text" else list(in_parallel(decode, range(len(items))))
        present = [at for at, item in enumerate(decoded) if item is not None]
        vectors = np.full((len(items), self.width), np.nan, np.float32)
        if present:
            vectors[present] = self._encode([decoded[at] for at in present], context, device)
        return vectors, faults

    def measured(self, context: Context, device: Device) -> "Featurizer":
        """With `width` filled in, by encoding a blank."""
        from PIL import Image

        from peakmix.media import signals

        picture = Image.new("RGB", (8, 8))
        blanks = {"text": "a", "image": picture, "video": [picture] * signals.FRAMES}
        blank = blanks.get(self.kind, signals.audio_features(np.zeros(1, np.float32)))
        return self.model_copy(update={"width": self._encode([blank], context, device).shape[1]})

    def _decode(self, data: bytes, context: Context) -> Any:
        from peakmix.media import decode, signals

        side = self.side if self.encoder else signals.SIDE
        if self.kind == "image":
            return decode.decode_image(data, side, context.limits)
        if self.kind == "video":
            return decode.decode_frames(data, signals.FRAMES, side, context.limits)
        samples = decode.decode_audio(data, context.limits)
        if samples is not None and len(samples):
            return signals.audio_features(samples)
        if self.kind == "audio":
            raise decode.unusable("it has no sound")
        return None

    def _encode(self, decoded: list[Any], context: Context, device: Device) -> Floats:
        if self.tfidf:
            return self.tfidf(decoded)
        if self.kind == "text":
            return self._pretrained(decoded, context, device)
        if self.kind == "image":
            return self._looks(decoded, context, device)
        if self.kind != "video":
            return np.array(decoded)
        from peakmix.media.signals import motion_features

        stills = [frames[at] for frames in decoded for at in _ENCODED_FRAMES]
        looks = self._looks(stills, context, device).reshape(len(decoded), len(_ENCODED_FRAMES), -1)
        motion = np.array(list(map(motion_features, decoded)))
        return np.hstack([looks.mean(axis=1), _MOTION_GAIN * motion])

    def _looks(self, images: "list[Image]", context: Context, device: Device) -> Floats:
        from peakmix.media.signals import image_features

        if self.encoder:
            return self._pretrained(images, context, device)
        return np.array(list(map(image_features, images)))

    def _pretrained(self, items: list[Any], context: Context, device: Device) -> Floats:
        from peakmix.media.pretrained import encode_images, encode_texts
        from peakmix.runtime.devices import choose_device

        assert self.encoder
        folder, where = context.encoders.folder(self.encoder), choose_device(device)
        if self.kind == "text":
            return encode_texts(folder, items, where)
        return encode_images(folder, items, self.side, where)
