"""The featurizers of sounds. Decoders and encoders are optional packages, imported on use."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.media.featurizer import Featurizer
from peakmix.media.files import Opener, unusable
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderPin
from peakmix.runtime.limits import Limits

_TELEPHONE, _WIDEST = 3700, 7400  # hertz: what a rate of 8 kHz keeps, and one of 16 kHz
_SHRILL = 0.1  # of the files; so many whose sound lies higher are a kind that would be lost
_PROBED_SECONDS = 5
_OUTLINE_GAIN = 0.0035  # the outline then varies about half as much as what the encoder hears


class _Audible(Featurizer, frozen=True):
    top: float = 8000
    """The highest frequency that counts, in hertz."""

    @classmethod
    def by(
        cls, encoder: Callable[[], EncoderPin | None], files: Iterable[bytes], limits: Limits
    ) -> Self:
        """Within the band that any rate and codec keeps, so that neither decides a cluster.

        The band is wider only if some of the `files` sound mostly above it, and all could.
        """
        from peakmix.media.signals import share_above
        from peakmix.media.streams import decode_audio, sample_rate

        def probe(data: bytes) -> tuple[int, float] | None:
            with suppress(PeakmixError):
                if (samples := decode_audio(data, limits, _PROBED_SECONDS)) is not None:
                    return sample_rate(data, limits), share_above(samples, _TELEPHONE)
            return None

        heard = list(filter(None, map(probe, files)))
        pin = encoder() if heard else None  # silent clips need no download
        if sum(share > 0.5 for _, share in heard) <= _SHRILL * len(heard):
            return cls(encoder=pin, top=_TELEPHONE)
        kept = min(rate for rate, _ in heard) * _TELEPHONE / 8000
        return cls(encoder=pin, top=float(np.clip(kept, _TELEPHONE, _WIDEST)))

    def blank(self) -> Any:
        """Silence."""
        return self._kept(np.zeros(1, np.float32))

    def decode(self, cell: str, open_file: Opener, limits: Limits) -> Any:
        """The outline and an excerpt, since all the samples of a batch would fill memory."""
        from peakmix.media.streams import decode_audio

        samples = decode_audio(open_file(cell), limits)
        if samples is None or not len(samples):
            raise unusable("it has no sound")
        return self._kept(samples)

    def _kept(self, samples: Any) -> tuple[Floats, Floats | None]:
        from peakmix.media.signals import audio_features, excerpt

        return audio_features(samples, self.top), excerpt(samples) if self.encoder else None

    def encode(self, decoded: list[Any], context: Context, device: Device) -> Floats:
        """What the encoder hears has no order in time, so the outline stays beside it."""
        outlines, excerpts = zip(*decoded, strict=True)
        if not self.encoder:
            return np.array(outlines)
        from peakmix.media.pretrained import encode_sounds

        heard = encode_sounds(context.encoders.folder(self.encoder), excerpts, self.top, device)
        return np.hstack([heard, np.float32(_OUTLINE_GAIN) * np.array(outlines)])


class Sounds(_Audible, frozen=True):
    """By the outline of the log-mel spectrum, and by any encoder."""

    kind: Literal["audio"] = "audio"


class SoundTracks(_Audible, frozen=True):
    """The sound of videos."""

    kind: Literal["sound_track"] = "sound_track"

    def decode(self, cell: str, open_file: Opener, limits: Limits) -> Any:
        """Silence is no fault, and the video's own featurizer tells of any other."""
        with suppress(PeakmixError):
            return super().decode(cell, open_file, limits)
        return None
