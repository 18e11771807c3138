"""Pretrained encoders for text, images and sounds."""

import json
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer
from torch.nn.functional import gelu

from peakmix.media.featurizer import Pooling
from peakmix.media.signals import QUIET, pixels, unit
from peakmix.media.streams import SAMPLE_RATE
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.devices import choose_device, linear, own_modes
from peakmix.runtime.library import POOLING, WINDOW, unavailable

_WINDOW = 256  # tokens: the most that the English encoder was trained on; more cost their square
_FREE_SIDE = 168  # for an encoder that takes any size; at 112, photographs cluster far worse
_HEARD_LAYERS = (
    3  # Whisper's first tell kinds of sound apart, and the third words; the last neither
)
_DECADES, _LOUDEST = 5, 1.5  # of power: fainter is a codec's noise; and the level of usual speech
_BATCH_TOKENS, _BATCH_IMAGES = 1024, 8  # small enough for a CPU's cache


@lru_cache(maxsize=4)
def _load(folder: Path, device: torch.device) -> Any:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # it lists the heads that are not used
    try:
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            local_files_only=True,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except (OSError, ValueError) as error:
        raise unavailable(folder.name, error) from error
    if any(key.startswith("pooler") for key in report["missing_keys"]):
        model.pooler = None  # as in a ViT that classifies: its weights would be random
    model.to(device).eval()
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = partial(linear, weight=layer.weight, bias=layer.bias)  # type: ignore[method-assign]
    return model


@lru_cache(maxsize=4)
def _tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _settings(folder: Path, name: str) -> dict[str, Any]:
    return dict(json.loads(path.read_text())) if (path := folder / name).exists() else {}


def text_habits(folder: Path) -> tuple[int, Pooling]:
    """How many tokens a text encoder was trained on, and which of them sum up a text."""
    config = _settings(folder, "config.json")
    positions = config.get("text_config", config).get("max_position_embeddings", _WINDOW)
    window = min(_WINDOW, positions, _settings(folder, WINDOW).get("max_seq_length") or _WINDOW)
    return window, "first" if _settings(folder, POOLING).get("pooling_mode_cls_token") else "mean"


def image_side(folder: Path) -> int:
    """DINOv2 takes any size, and others the one that they were trained on."""
    config = _settings(folder, "config.json")
    if config.get("model_type") == "dinov2":
        return _FREE_SIDE
    return int(config.get("vision_config", config).get("image_size", 224))


@own_modes()
@torch.inference_mode()
def encode_texts(
    folder: Path,
    texts: Sequence[str],
    wanted: Device,
    window: int = _WINDOW,
    pooling: Pooling = "mean",
) -> Floats:
    """A long text is read one window after another, and each counts by its length."""
    device = choose_device(wanted)
    model, tokenizer = _load(folder, device), _tokenizer(folder)
    windows = [
        (at, [ids[0], *ids[start : min(start + window - 2, len(ids) - 1)], ids[-1]])
        for at, ids in enumerate(encoding.ids for encoding in tokenizer.encode_batch(list(texts)))
        for start in range(1, max(2, len(ids) - 1), window - 2)
    ]
    windows.sort(key=lambda each: -len(each[1]))  # alike lengths waste little on padding
    owners, sums = [at for at, _ in windows], []
    while windows:
        longest = len(windows[0][1])
        batch, windows = windows[: _BATCH_TOKENS // longest], windows[_BATCH_TOKENS // longest :]
        padded = torch.tensor(
            [ids + [-1] * (longest - len(ids)) for _, ids in batch], device=device
        )
        sums.append(_summed(model, padded, pooling).cpu().numpy())
    total = np.zeros((len(texts), sums[0].shape[1]), np.float32)
    np.add.at(total, owners, np.vstack(sums))
    return unit(total)


def _summed(model: Any, padded: torch.Tensor, pooling: Pooling) -> Any:
    mask = padded >= 0
    given = {"input_ids": padded.clamp(min=0), "attention_mask": mask.long()}
    if hasattr(model, "get_text_features"):  # one of two towers, as in CLIP
        return model.get_text_features(**given).pooler_output * mask.sum(1, keepdim=True)
    tokens = model(**given).last_hidden_state
    return ((tokens[:, :1] if pooling == "first" else tokens) * mask[..., None]).sum(1)


@own_modes()
@torch.inference_mode()
def encode_images(folder: Path, images: Sequence[Image.Image], side: int, wanted: Device) -> Floats:
    """The encoder's pooled output for each image, resized to a square of `side`."""
    device = choose_device(wanted)
    model = _load(folder, device)
    scaling = _settings(folder, "preprocessor_config.json")
    mean, deviation = (np.array(scaling[key], np.float32) for key in ("image_mean", "image_std"))
    parts = []
    for start in range(0, len(images), _BATCH_IMAGES):
        batch = np.array([pixels(image, side) for image in images[start : start + _BATCH_IMAGES]])
        scaled = torch.from_numpy((batch - mean) / deviation).permute(0, 3, 1, 2).to(device)
        seen = getattr(model, "get_image_features", model)(pixel_values=scaled)
        pooled = seen.last_hidden_state[:, 0] if seen.pooler_output is None else seen.pooler_output
        parts.append(pooled.flatten(1).cpu().numpy())
    return unit(np.vstack(parts))


@own_modes()
@torch.inference_mode()
def encode_sounds(folder: Path, sounds: Sequence[Floats], top: float, wanted: Device) -> Floats:
    """Each early layer of a Whisper encoder, averaged over the moments that are not silent.

    Whisper pads every sound to 30 seconds, so its layers are called here on the sound alone.
    """
    device = choose_device(wanted)
    encoder, ears = _load(folder, device).encoder, _ears(folder)
    filters = (
        ears.mel_filters * (np.linspace(0, SAMPLE_RATE / 2, len(ears.mel_filters)) <= top)[:, None]
    )
    bank, vectors = torch.from_numpy(filters.T).float(), []
    for sound in sounds:
        spectrum, sounding = _log_mel(torch.from_numpy(sound), bank, ears.n_fft, ears.hop_length)
        x = gelu(encoder.conv2(gelu(encoder.conv1(spectrum[None].to(device))))).mT
        x, means = x + encoder.embed_positions.weight[: x.shape[1]], []
        for layer in encoder.layers[:_HEARD_LAYERS]:
            x = layer(x, None)
            means.append(x[0].cpu()[sounding[::2]].mean(0).numpy())
        vectors.append(unit(np.array(means)).ravel())
    return np.array(vectors)


@lru_cache(maxsize=4)
def _ears(folder: Path) -> Any:
    return transformers.WhisperFeatureExtractor.from_pretrained(folder, local_files_only=True)


def _log_mel(sound: torch.Tensor, bank: torch.Tensor, size: int, hop: int) -> tuple[Any, Any]:
    """On Whisper's scale, whatever the volume, and without silent ends; and which moments sound."""
    taper = torch.hann_window(size)
    waves = torch.stft(sound, size, hop, window=taper, pad_mode="constant", return_complex=True)
    power = bank @ waves.abs() ** 2
    sounding = power.sum(0) >= QUIET * power.sum(0).max()
    first, last = sounding.nonzero()[[0, -1], 0].tolist()
    level = (power[:, first : last + 1] / (power.max() + 1e-12)).clamp(min=10**-_DECADES).log10()
    return (level + _LOUDEST + 4) / 4, sounding[first : last + 1]
