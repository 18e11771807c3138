"""Where pretrained encoders come from, and where they are kept once a model depends on them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from peakmix.errors import PeakmixError

EncoderKind = Literal["text", "image"]
_FILES = [
    "config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
]


class EncoderPin(BaseModel, frozen=True):
    """One exact set of pretrained weights."""

    name: str
    revision: str = Field(pattern="^[0-9a-f]{40}$")
    """The hub's commit, or a digest of the files in an operator's folder."""


def _from_environment(name: str, default: str) -> Callable[[], str]:
    return lambda: os.environ.get(f"PEAKMIX_{name}") or default


@dataclass(frozen=True)
class EncoderLibrary:
    """The encoders that new fits get, and a cache of those that models are pinned to."""

    text: str = field(
        default_factory=_from_environment("TEXT_ENCODER", "sentence-transformers/all-MiniLM-L6-v2")
    )
    image: str = field(default_factory=_from_environment("IMAGE_ENCODER", "facebook/dinov2-small"))
    """Each a name on the Hugging Face hub, or a folder."""
    cache: str = field(default_factory=_from_environment("ENCODER_CACHE", "~/.cache/peakmix"))
    restore: Callable[[EncoderPin, Path], bool] = lambda pin, folder: False
    """Fills a folder with an encoder's files from the caller's own storage, if they are there."""

    def pin(self, kind: EncoderKind) -> EncoderPin:
        """The encoder to fit with. Once fetched, a name keeps its revision."""
        name = getattr(self, kind)
        if Path(name).is_dir():
            pin = EncoderPin(name=Path(name).resolve().name, revision=_digest(Path(name)))
            self._keep(pin, lambda folder: _copy(Path(name), folder))
            return pin
        note = (
            Path(self.cache).expanduser() / f"{hashlib.sha256(name.encode()).hexdigest()}.revision"
        )
        if note.exists() and (revision := note.read_text()):
            return EncoderPin(name=name, revision=revision)
        snapshot = _download(name, None)
        pin = EncoderPin(name=name, revision=snapshot.name)
        self._keep(pin, lambda folder: _copy(snapshot, folder))
        note.write_text(pin.revision)
        return pin

    def folder(self, pin: EncoderPin) -> Path:
        """Its files: from the cache, the caller's storage or the hub, in that order."""

        def fetch(folder: Path) -> None:
            if not self.restore(pin, folder):
                _copy(_download(pin.name, pin.revision), folder)

        return self._keep(pin, fetch)

    def _keep(self, pin: EncoderPin, fill: Callable[[Path], None]) -> Path:
        """A folder appears whole or not at all, whoever else is fetching it."""
        target = Path(self.cache).expanduser() / pin.revision
        if not target.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                (folder := Path(scratch) / "files").mkdir()
                fill(folder)
                try:
                    folder.rename(target)
                except OSError:
                    if not target.is_dir():
                        raise
        return target


def unavailable(name: str, error: Exception) -> PeakmixError:
    """The refusal of a fit or a call whose encoder cannot be had."""
    return PeakmixError(
        "encoder_unavailable",
        f"The pretrained encoder {name} could not be loaded ({type(error).__name__}). Fit with the "
        'option {"features": "raw"}, which needs no download, or point PEAKMIX_TEXT_ENCODER and '
        "PEAKMIX_IMAGE_ENCODER at folders.",
        status=503,
    )


def _download(name: str, revision: str | None) -> Path:
    try:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except Exception as error:  # the hub's client has no one base class for its failures
        raise unavailable(name, error) from error


def _copy(source: Path, target: Path) -> None:
    for name in _FILES:
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in filter(Path.exists, (folder / name for name in _FILES)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
