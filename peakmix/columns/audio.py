"""Sounds."""

from collections.abc import Mapping
from typing import ClassVar

from peakmix.columns.base.embedded import Material, Media, media_signs
from peakmix.columns.base.evidence import Sign
from peakmix.media.featurizer import Featurizer
from peakmix.media.featurizers import Sounds, SoundTracks
from peakmix.media.previews import short_sound
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits


class Audio(Media, frozen=True):
    """Heard as the outline of its spectrum."""

    medium: ClassVar[ColumnType] = "audio"
    signs: ClassVar[Mapping[str, Sign]] = media_signs(medium)
    preview_type: ClassVar[str | None] = "audio/wav"

    def featurizer(self, material: Material) -> Featurizer:
        """A video may be silent, and a sound may not."""
        return SoundTracks() if self.source else Sounds()

    def small_copy(self, data: bytes, limits: Limits) -> bytes:
        """Its first seconds."""
        return short_sound(data, limits)
