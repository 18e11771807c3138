"""Clips."""

from collections.abc import Mapping
from typing import ClassVar

from peakmix.columns.audio import Audio
from peakmix.columns.base.column import Column
from peakmix.columns.base.embedded import Material, Media, image_encoder, media_signs
from peakmix.columns.base.evidence import Sign
from peakmix.media.featurizer import Featurizer
from peakmix.media.featurizers import Clips
from peakmix.media.previews import short_clip
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits


class Video(Media, frozen=True):
    """Seen as two stills and the motion over a few frames."""

    medium: ClassVar[ColumnType] = "video"
    signs: ClassVar[Mapping[str, Sign]] = media_signs(medium)
    preview_type: ClassVar[str | None] = "video/webm"

    def companions(self) -> list[Column]:
        """The sound track. No name in a file has a tab."""
        own = {"name": f"{self.name}\t(sound)", "type": "audio", "source": self.name}
        return [Audio(**self.model_dump() | own)]

    def featurizer(self, material: Material) -> Featurizer:
        """With an encoder for the stills, where one helps."""
        return Clips.by(image_encoder(material, Clips()), material.context)

    def small_copy(self, data: bytes, limits: Limits) -> bytes:
        """A silent digest."""
        return short_clip(data, limits)
