"""Where pretrained encoders come from, and where they are kept once a model depends on them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from peakmix.errors import PeakmixError, listed, quoted

EncoderKind = Literal["text", "multilingual", "image", "audio"]
_WEIGHED = [
    "config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
"""The files from which a folder's revision is made."""
POOLING, WINDOW = "pooling.json", "sentence_bert_config.json"
_FILES = {name: name for name in (*_WEIGHED, WINDOW)} | {"1_Pooling/config.json": POOLING}
"""By where they lie in a checkpoint."""


class EncoderPin(BaseModel, frozen=True):
    """One exact set of pretrained weights."""

    name: str
    revision: str = Field(pattern="^[0-9a-f]{40}$")
    """The hub's commit, or a digest of the files in an operator's folder."""


def _setting(default: str, *names: str) -> Any:
    """A field that the first of these environment variables fills."""
    keys = [f"PEAKMIX_{name}" for name in names]
    return field(default_factory=lambda: next(filter(None, map(os.environ.get, keys)), default))


@dataclass(frozen=True)
class EncoderLibrary:
    """The encoders that new fits get, and a cache of those that models are pinned to.

    Each is a name on the Hugging Face hub, or a folder.
    """

    text: str = _setting("sentence-transformers/all-MiniLM-L6-v2", "TEXT_ENCODER")
    multilingual: str = _setting(
        "ibm-granite/granite-embedding-107m-multilingual", "MULTILINGUAL_ENCODER", "TEXT_ENCODER"
    )
    image: str = _setting("facebook/dinov2-small", "IMAGE_ENCODER")
    audio: str = _setting("openai/whisper-tiny", "AUDIO_ENCODER")
    others: str = _setting("", "OTHER_ENCODERS")
    """Further ones that a job may choose, with commas between."""
    cache: str = _setting("~/.cache/peakmix", "ENCODER_CACHE")
    restore: Callable[[EncoderPin, Path], bool] = lambda pin, folder: False
    """Fills a folder with an encoder's files from the caller's own storage, if they are there."""
    recall: Callable[[str], str | None] = lambda name: None
    """The revision of a name that the caller's storage holds, if it holds any."""

    @property
    def allowed(self) -> dict[str, str]:
        """Where each lies, by the name that a job knows it by."""
        others = filter(None, map(str.strip, self.others.split(",")))
        every = (self.text, self.multilingual, self.image, self.audio, *others)
        return {_shown(source): source for source in every}

    def source_of(self, name: str) -> str:
        """Refuses a name that is not allowed, so that no request can have anything fetched."""
        if name not in self.allowed:
            raise PeakmixError(
                "invalid_options",
                f"The `encoder` {quoted(name)} is not allowed. Choose from "
                f"{listed(list(self.allowed), most=50)}, or add it to PEAKMIX_OTHER_ENCODERS.",
            )
        return self.allowed[name]

    def pin(self, kind: EncoderKind) -> EncoderPin:
        """The usual encoder of this kind."""
        return self._pin(getattr(self, kind))

    def pin_allowed(self, name: str) -> EncoderPin:
        """The encoder that a job has chosen."""
        return self._pin(self.source_of(name))

    def _pin(self, name: str) -> EncoderPin:
        """Once fetched, a name keeps its revision."""
        if Path(name).is_dir():
            pin = EncoderPin(name=_shown(name), revision=_digest(Path(name)))
            self._keep(pin, lambda folder: _copy(Path(name), folder))
            return pin
        note = (
            Path(self.cache).expanduser() / f"{hashlib.sha256(name.encode()).hexdigest()}.revision"
        )
        if revision := (note.exists() and note.read_text()) or self.recall(name):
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
        'option {"features": "raw"}, which needs no download, or point the settings '
        "PEAKMIX_*_ENCODER at folders.",
        status=503,
    )


@contextmanager
def refused_if_unfit(pin: EncoderPin | None) -> Iterator[None]:
    """Around an encoder's first trial. A checkpoint of the wrong kind fails in its own way."""
    try:
        yield
    except Exception as error:
        if not pin or isinstance(error, PeakmixError | MemoryError):
            raise
        message = (
            f"The `encoder` {quoted(pin.name)} cannot read this kind of column "
            f"({type(error).__name__}). Choose another."
        )
        raise PeakmixError("unsuitable_encoder", message) from error


def _shown(source: str) -> str:
    return Path(source).resolve().name if Path(source).is_dir() else source


def _download(name: str, revision: str | None) -> Path:
    try:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(_FILES)))
    except Exception as error:  # the hub's client has no one base class for its failures
        raise unavailable(name, error) from error


def _copy(source: Path, target: Path) -> None:
    for name, kept_as in _FILES.items():
        if (source / name).exists():
            shutil.copyfile(source / name, target / kept_as)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in filter(Path.exists, (folder / name for name in _WEIGHED)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
