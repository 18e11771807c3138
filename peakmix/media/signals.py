"""Features that need no download: pixels and edges, log-mel spectra, and motion."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image
from scipy import fft

from peakmix.media.streams import SAMPLE_RATE
from peakmix.runtime.arrays import Floats

# Stored models rely on every figure here, so a change is a change of format.
SIDE, FRAMES = 32, 8  # enough for an outline, and for the gist of a movement
_CELL, _ANGLES = 4, 9  # as in histograms of oriented gradients, scaled to this side
_COLOR_SIDE, _MOTION_SIDE = 8, 16  # coarse, so that a small shift changes little
_WINDOW, _HOP, _BANDS, _CEPSTRA = 512, 160, 40, 13  # the custom for speech at 16 kHz
_LOWEST_HERTZ = 60  # below it lies the hum of the mains
_STEPS = 12  # a few for each sound of a word
_STRETCHES, _STRETCH = 3, 5 * SAMPLE_RATE  # half of what the encoder can take at once
QUIET = 1e-3
"""A frame with less of the loudest frame's energy than this is silence."""


def unit(vector: Floats) -> Floats:
    """Scaled to a length of one."""
    return np.asarray(vector / (np.linalg.norm(vector, axis=-1, keepdims=True) + 1e-9), np.float32)


def pixels(image: Image.Image, side: int) -> Floats:
    """A square copy, from 0 to 1."""
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR), np.float32) / 255


def image_features(image: Image.Image) -> Floats:
    """A small copy in colour, and a histogram of the edges' directions in each cell."""
    down, across = np.gradient(pixels(image, SIDE).mean(axis=2))
    angle = np.arctan2(down, across) / (2 * np.pi) % 1 * _ANGLES
    lower, strength, cells = angle.astype(int), np.hypot(down, across), SIDE // _CELL
    cell = np.arange(SIDE) // _CELL
    first = (cell[:, None] * cells + cell) * _ANGLES
    edges = sum(
        np.bincount(
            (first + bins % _ANGLES).ravel(), (strength * share).ravel(), cells**2 * _ANGLES
        )
        for bins, share in ((lower, 1 - (angle - lower)), (lower + 1, angle - lower))
    )
    color = pixels(image, _COLOR_SIDE).ravel()
    return np.concatenate([unit(np.sqrt(edges)), color / np.sqrt(color.size) * 2], dtype=np.float32)


def motion_features(frames: Sequence[Image.Image]) -> Floats:
    """How each frame departs from the clip's average one."""
    gray = np.array([pixels(frame.convert("L"), _MOTION_SIDE) for frame in frames])
    return np.asarray((gray - gray.mean(axis=0)).ravel() / np.sqrt(gray.size))


def audio_features(samples: NDArray[np.float32], top: float) -> Floats:
    """The log-mel spectrum's outline up to `top` hertz, at 12 steps and on average."""
    samples = np.pad(samples, (0, max(0, _WINDOW - len(samples))))
    windows = sliding_window_view(samples, _WINDOW)[::_HOP]
    taper = np.hanning(_WINDOW).astype(np.float32)
    mel = np.vstack(
        [
            np.abs(fft.rfft(windows[at : at + 4096] * taper)) ** 2 @ _mel_filters(top)
            for at in range(0, len(windows), 4096)
        ]
    )
    energy = mel.sum(axis=1)
    sounding = np.flatnonzero(energy >= QUIET * energy.max())
    spectrum = np.log(mel[sounding[0] : sounding[-1] + 1] / (mel.max() + 1e-12) + 1e-5)
    outline = fft.dct(spectrum, norm="ortho")[:, :_CEPSTRA] * np.sqrt(1 + np.arange(_CEPSTRA))
    bounds = np.linspace(0, len(outline), _STEPS + 1)
    steps = np.array([outline[int(a) : int(np.ceil(b))].mean(axis=0) for a, b in pairwise(bounds)])
    average = steps.mean(axis=0)
    return np.concatenate([(steps - average).ravel(), average], dtype=np.float32)


def share_above(samples: Floats, hertz: float) -> float:
    """Of a sound's energy."""
    power = np.abs(fft.rfft(samples, max(len(samples), _WINDOW))) ** 2
    return float(power[int(len(power) * 2 * hertz / SAMPLE_RATE) :].sum() / (power.sum() or 1))


def excerpt(samples: Floats) -> Floats:
    """All of a short sound; of a long one, the loudest stretch of each third."""
    if len(samples) <= _STRETCHES * _STRETCH:
        return samples
    thirds = np.array_split(samples, _STRETCHES)
    choices = (sliding_window_view(each, _STRETCH)[:: _STRETCH // 2] for each in thirds)
    return np.concatenate([max(each, key=lambda stretch: stretch @ stretch) for each in choices])


@cache
def _mel_filters(top: float) -> Floats:
    from transformers.audio_utils import mel_filter_bank  # slow, and pictures do without it

    bank = mel_filter_bank(_WINDOW // 2 + 1, _BANDS, _LOWEST_HERTZ, top, SAMPLE_RATE)
    return np.asarray(bank, np.float32)
