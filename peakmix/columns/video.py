"""Clips."""

from collections.abc import Mapping
from typing import ClassVar

from peakmix.columns.audio import Audio
from peakmix.columns.base.column import Column
from peakmix.columns.base.embedded import Material, Media, image_encoder, media_signs
from peakmix.columns.base.evidence import Sign
from peakmix.media.featurizer import Featurizer
from peakmix.media.featurizers import Clips
from peakmix.media.files import Opener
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
        return Clips(encoder=image_encoder(material, Clips()))

    def preview(self, cell: str, open_file: Opener | None, limits: Limits) -> bytes | None:
        """A silent digest."""
        return short_clip(open_file(cell), limits) if open_file else None
