"""Pictures."""

from collections.abc import Mapping
from typing import ClassVar

from peakmix.columns.base.embedded import Material, Media, image_encoder, media_signs
from peakmix.columns.base.evidence import Sign
from peakmix.media.featurizer import Featurizer
from peakmix.media.featurizers import Pictures
from peakmix.media.previews import thumbnail
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits


class Image(Media, frozen=True):
    """Seen by a pretrained encoder, or by edges and colours."""

    medium: ClassVar[ColumnType] = "image"
    signs: ClassVar[Mapping[str, Sign]] = media_signs(medium)
    preview_type: ClassVar[str | None] = "image/jpeg"

    def featurizer(self, material: Material) -> Featurizer:
        """With an encoder, where one helps."""
        return Pictures.by(image_encoder(material, Pictures()), material.context)

    def small_copy(self, data: bytes, limits: Limits) -> bytes:
        """A thumbnail."""
        return thumbnail(data, limits)
