"""Typed values as the input of a network."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored
from peakmix.tables.schema import Column

Style = Literal["standard", "plain", "logs", "unit"]
"""z-scores with skew removed; z-scores as they are; those of log(1 + x) where no x is
negative; or the papers' range from 0 to 1."""

_ONE_HOT_GAIN = 1.2
_CLIP = 4.0
_MOST_LEVELS, _MOST_SLOTS = 64, 8192
_POWERS = np.linspace(-3, 5, 33) + 0.01  # never exactly 0 or 2, where the formula has a limit
_LOG_POWER = 1e-9


class Scaler(Stored, frozen=True):
    """Numbers fill the first slots of the output, and one-hot categories the rest."""

    numeric: Array
    low: Array
    high: Array
    shift: Array
    scale: Array
    """Of each number before any power; `low` and `high` clip it first."""
    skewed: Array
    power: Array
    power_shift: Array
    power_scale: Array
    bound: float
    categorical: Array
    slot_of_code: Array
    first_code: Array
    """`slot_of_code[first_code + code]` is a level's slot. Code -1 is unseen and -2 is missing."""
    base: Array
    """The output for missing numbers and no level at all."""
    gain: Array
    owner: Array
    """The column behind each slot."""

    @cached_property
    def _hot(self) -> tuple[Floats, Floats]:
        return np.append(self.base, 0), np.append(self.base + self.gain, 0)

    def __call__(self, values: NDArray[np.float64], dtype: type[Any] = np.float32) -> Floats:
        rows, count = len(values), len(self.numeric)
        cold, hot = self._hot
        out = np.empty((rows, len(cold)), dtype)  # a spare last slot takes levels that have none
        out[:] = cold
        if count:
            z = np.minimum(np.maximum(values[:, self.numeric], self.low), self.high)
            z = (z - self.shift) / self.scale
            if len(self.skewed):
                powered = yeo_johnson(z[:, self.skewed], self.power)
                z[:, self.skewed] = (powered - self.power_shift) / self.power_scale
            z = np.minimum(np.maximum(z, -self.bound), self.bound) * self.gain[:count]
            np.copyto(out[:, :count], z, where=z == z, casting="same_kind")
        if len(self.categorical):
            codes = np.fmax(values[:, self.categorical], -2).astype(np.intp)
            slots = self.slot_of_code[codes + self.first_code]
            out.reshape(-1)[slots + np.arange(0, out.size, len(cold))[:, None]] = hot[slots]
        return out[:, :-1]


def yeo_johnson(z: Floats, power: Floats) -> Floats:
    exponent = np.where(z >= 0, power, 2 - power)
    return np.asarray(np.copysign(np.expm1(exponent * np.log1p(np.abs(z))) / exponent, z))


class _Number(NamedTuple):
    low: float
    high: float
    shift: float
    scale: float
    fill: float = 0.0
    power: tuple[float, float, float] | None = None


def fit_scaler(values: NDArray[np.float64], columns: Sequence[Column], style: Style) -> Scaler:
    numeric = [at for at, column in enumerate(columns) if column.type != "categorical"]
    categorical = [at for at, column in enumerate(columns) if column.type == "categorical"]
    numbers = [_fit_number(values[:, at], style) for at in numeric]
    base, gain, owner = [number.fill for number in numbers], [1.0] * len(numeric), list(numeric)
    slot_of_code: list[int] = []
    first_code = []
    most = min(_MOST_LEVELS, max(2, _MOST_SLOTS // max(len(categorical), 1)))
    for at in categorical:
        slots, shares = _fit_levels(values[:, at], len(columns[at].levels), most, style)
        first_code.append(len(slot_of_code) + 2)
        slot_of_code += np.where(slots < 0, -1, slots + len(base)).tolist()
        base += [0.0 if style == "unit" else -_ONE_HOT_GAIN * share for share in shares]
        gain += [1.0 if style == "unit" else _ONE_HOT_GAIN] * len(shares)
        owner += [at] * len(shares)
    weight = np.array([columns[at].weight for at in owner])
    skewed = [at for at, number in enumerate(numbers) if number.power]
    low, high, shift, scale = np.array([number[:4] for number in numbers]).reshape(-1, 4).T
    power, power_shift, power_scale = (
        np.array([numbers[at].power for at in skewed]).reshape(-1, 3).T
    )
    return Scaler(
        numeric=np.array(numeric, int), low=low, high=high, shift=shift, scale=scale,
        skewed=np.array(skewed, int), power=power, power_shift=power_shift, power_scale=power_scale,
        bound=_CLIP if style == "standard" else 1e3,
        categorical=np.array(categorical, int), first_code=np.array(first_code, int),
        slot_of_code=np.array(slot_of_code, int) % (len(base) + 1),
        base=np.array(base) * weight, gain=np.array(gain) * weight, owner=np.array(owner, int),
    )  # fmt: skip


def _fit_number(column: NDArray[np.float64], style: Style) -> _Number:
    known = np.sort(column[~np.isnan(column)])
    if not len(known) or known[0] == known[-1]:
        return _Number(0, 0, 0, 1)
    least, span = known[0], known[-1] - known[0]
    if style == "unit":
        return _Number(least - span, least + 2 * span, least, span, (known.mean() - least) / span)
    if np.count_nonzero(np.diff(known)) == 1:  # a flag: as far apart as two categories are
        return _Number(least, known[-1], known.mean(), span / (_ONE_HOT_GAIN * 2**0.5))
    # Fences keep a few absurd values from flattening the rest, yet spare any group worth finding.
    edge = min(max(1, len(known) // 400), (len(known) - 1) // 4)
    reach = known[-1 - edge] - known[edge] or span
    low, high = known[edge] - reach / 2, known[-1 - edge] + reach / 2
    known = known.clip(low, high)
    number = _Number(low, high, known.mean(), known.std())
    if style == "logs" and least >= 0:
        logs = np.log1p(known)
        return _Number(0, high, 0, 1, power=(_LOG_POWER, logs.mean(), logs.std() or 1.0))
    z = (known - number.shift) / number.scale
    if style == "plain" or abs((z**3).mean()) <= 1:
        return number
    probe = z[(step := max(1, len(z) // 500)) // 2 :: step, None]
    stretch = np.copysign(np.log1p(np.abs(probe)), probe).mean()
    spread = yeo_johnson(probe, _POWERS).std(axis=0) + 1e-12
    power = _POWERS[np.argmax((_POWERS - 1) * stretch - np.log(spread))]  # the most likely
    powered = yeo_johnson(z, power)
    return number._replace(power=(power, powered.mean(), powered.std() or 1.0))


def _fit_levels(
    column: NDArray[np.float64], levels: int, most: int, style: Style
) -> tuple[NDArray[np.intp], list[float]]:
    """Each code's slot, counted from the missing code, or -1; and each slot's share of rows."""
    counts = np.bincount(np.fmax(column, -2).astype(int) + 2, minlength=levels + 2)
    counts[1] = 0
    if style == "unit":
        counts[0] = 0
    common = np.argsort(-counts, kind="stable")[:most]
    common = common[counts[common] > (0 if style == "unit" else len(column) // 400)]
    slots = np.full(len(counts), -1)
    slots[common] = np.arange(len(common))
    if style == "unit" and len(common):
        slots[0] = 0  # the papers fill a missing category with the commonest
    return slots, (counts[common] / len(column)).tolist()
