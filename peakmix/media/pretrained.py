"""Pretrained encoders for text and images."""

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

from peakmix.media.signals import pixels, unit
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.devices import choose_device, linear, own_modes
from peakmix.runtime.library import unavailable

_WINDOW = 256  # tokens: the most that the default encoder was trained on
_BATCH_TOKENS, _BATCH_IMAGES = 1024, 8  # small enough for a CPU's cache


@lru_cache(maxsize=4)
def _load(folder: Path, device: torch.device) -> Any:
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            folder, local_files_only=True, use_safetensors=True, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise unavailable(folder.name, error) from error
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


@own_modes()
@torch.inference_mode()
def encode_texts(folder: Path, texts: Sequence[str], wanted: Device) -> Floats:
    """The mean over all tokens. A long text is read one window after another."""
    device = choose_device(wanted)
    model, tokenizer = _load(folder, device), _tokenizer(folder)
    windows = [
        (at, [ids[0], *ids[start : min(start + _WINDOW - 2, len(ids) - 1)], ids[-1]])
        for at, ids in enumerate(encoding.ids for encoding in tokenizer.encode_batch(list(texts)))
        for start in range(1, max(2, len(ids) - 1), _WINDOW - 2)
    ]
    windows.sort(key=lambda window: -len(window[1]))  # alike lengths waste little on padding
    total = np.zeros((len(texts), model.config.hidden_size), np.float32)
    while windows:
        longest = len(windows[0][1])
        batch, windows = windows[: _BATCH_TOKENS // longest], windows[_BATCH_TOKENS // longest :]
        padded = torch.tensor(
            [ids + [-1] * (longest - len(ids)) for _, ids in batch], device=device
        )
        mask = padded >= 0
        tokens = model(input_ids=padded.clamp(min=0), attention_mask=mask.long()).last_hidden_state
        np.add.at(total, [at for at, _ in batch], (tokens * mask[..., None]).sum(1).cpu().numpy())
    return unit(total)


@own_modes()
@torch.inference_mode()
def encode_images(folder: Path, images: Sequence[Image.Image], side: int, wanted: Device) -> Floats:
    """The encoder's pooled output for each image, resized to a square of `side`."""
    device = choose_device(wanted)
    model = _load(folder, device)
    scaling = json.loads((folder / "preprocessor_config.json").read_text())
    mean, deviation = (np.array(scaling[key], np.float32) for key in ("image_mean", "image_std"))
    parts = []
    for start in range(0, len(images), _BATCH_IMAGES):
        batch = np.array([pixels(image, side) for image in images[start : start + _BATCH_IMAGES]])
        scaled = torch.from_numpy((batch - mean) / deviation).permute(0, 3, 1, 2).to(device)
        parts.append(model(pixel_values=scaled).pooler_output.flatten(1).cpu().numpy())
    return unit(np.vstack(parts))
