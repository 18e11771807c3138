"""Sounds."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from peakmix.columns.base.embedded import Material, Media, media_signs
from peakmix.columns.base.evidence import Sign
from peakmix.media.featurizer import Featurizer
from peakmix.media.previews import short_sound
from peakmix.media.sounds import Sounds, SoundTracks
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits

_PROBED = 64  # files: a rate or a kind of sound that one in twenty has is then seldom missed


class Audio(Media, frozen=True):
    """Heard as the outline of its spectrum, and by a pretrained encoder."""

    medium: ClassVar[ColumnType] = "audio"
    signs: ClassVar[Mapping[str, Sign]] = media_signs(medium)
    preview_type: ClassVar[str | None] = "audio/wav"

    def featurizer(self, material: Material) -> Featurizer:
        """A video may be silent, and a sound may not."""
        kind, limits = SoundTracks if self.source else Sounds, material.context.limits
        return kind.by(partial(material.encoder, "audio"), material.files(_PROBED), limits)

    def small_copy(self, data: bytes, limits: Limits) -> bytes:
        """Its first seconds."""
        return short_sound(data, limits)
