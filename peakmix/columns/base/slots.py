"""The two ways in which a scalar column enters a network: as one scaled slot, or one-hot."""

from typing import Literal, NamedTuple

import numpy as np

from peakmix.runtime.arrays import Floats, Indexes, Values

Style = Literal["standard", "plain", "logs", "unit"]
"""z-scores with skew removed; z-scores as they are; those of log(1 + x) where no x is
negative; or the papers' range from 0 to 1."""

_ONE_HOT_GAIN = 1.2  # two levels then lie 1.7 deviations apart; other gains did no better
_RARE = 400  # what fewer than one row in so many has, be it a level or an extreme, is no group
_POWERS = np.linspace(-3, 5, 33) + 0.01  # never exactly 0 or 2, where the formula has a limit
_LOG_POWER = 1e-9  # as near to that limit, the logarithm, as float64 tells


def yeo_johnson(z: Floats, power: Floats) -> Floats:
    """Yeo and Johnson's (2000) transform, with a power for each column.

    Stored models apply it to all their columns at once. SciPy's takes one at a time, and its
    search for the power takes 3 ms to our 0.1: 6 s more for a table of 2,000 skewed columns.
    """
    exponent = np.where(z >= 0, power, 2 - power)
    return np.asarray(np.copysign(np.expm1(exponent * np.log1p(np.abs(z))) / exponent, z))


class Scaled(NamedTuple):
    """Clip, shift and scale; then, if there is a power, raise to it and shift and scale again."""

    low: float
    high: float
    shift: float
    scale: float
    fill: float = 0.0
    power: tuple[float, float, float] | None = None

    @classmethod
    def fit(cls, values: Values, style: Style) -> "Scaled":
        """To a sample's values."""
        known = np.sort(values[~np.isnan(values)])
        if not len(known) or known[0] == known[-1]:
            return cls(0, 0, 0, 1)
        least, span = known[0], known[-1] - known[0]
        if style == "unit":
            return cls(least - span, least + 2 * span, least, span, (known.mean() - least) / span)
        if np.count_nonzero(np.diff(known)) == 1:  # a flag: as far apart as two categories are
            return cls(least, known[-1], known.mean(), span / (_ONE_HOT_GAIN * 2**0.5))
        # Fences keep a few absurd values from flattening the rest, yet spare any real group.
        edge = min(max(1, len(known) // _RARE), (len(known) - 1) // 4)
        reach = known[-1 - edge] - known[edge] or span
        low, high = known[edge] - reach / 2, known[-1 - edge] + reach / 2
        known = known.clip(low, high)
        if style == "logs" and least >= 0:
            logs = np.log1p(known)
            return cls(0, high, 0, 1, power=(_LOG_POWER, logs.mean(), logs.std() or 1.0))
        z = (known - known.mean()) / known.std()
        skewed = style != "plain" and abs((z**3).mean()) > 1
        return cls(low, high, known.mean(), known.std(), power=_unskewing(z) if skewed else None)


def _unskewing(z: Values) -> tuple[float, float, float]:
    """The most likely power, and the mean and deviation that it leaves."""
    probe = z[(step := max(1, len(z) // 500)) // 2 :: step, None]
    stretch = np.copysign(np.log1p(np.abs(probe)), probe).mean()
    spread = yeo_johnson(probe, _POWERS).std(axis=0) + 1e-12
    power = _POWERS[np.argmax((_POWERS - 1) * stretch - np.log(spread))]
    powered = yeo_johnson(z, power)
    return power, powered.mean(), powered.std() or 1.0


class OneHot(NamedTuple):
    """A slot for each common level."""

    slots: Indexes
    """Of each code, counted from -2, which is missing. -1 for a code that has no slot."""
    base: list[float]
    """Each slot's output when it is not the row's."""
    gain: float

    @classmethod
    def fit(cls, codes: Values, levels: int, most: int, style: Style) -> "OneHot":
        """Centred, with missing as a level; or as in the papers, where it becomes the commonest."""
        papers = style == "unit"
        counts = np.bincount(np.fmax(codes, -2).astype(int) + 2, minlength=levels + 2)
        counts[not papers : 2] = 0
        common = np.argsort(-counts, kind="stable")[:most]
        common = common[counts[common] > (0 if papers else len(codes) // _RARE)]
        slots = np.full(len(counts), -1)
        slots[common] = np.arange(len(common))
        if not papers:
            shares = counts[common] / len(codes)
            return cls(slots, (-_ONE_HOT_GAIN * shares).tolist(), _ONE_HOT_GAIN)
        slots[0] = 0 if len(common) else -1
        return cls(slots, [0.0] * len(common), 1.0)
