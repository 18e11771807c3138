"""Typed values as the input of a network."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmix.columns.base.scalar import Scalar
from peakmix.columns.base.slots import OneHot, Scaled, Style, yeo_johnson
from peakmix.runtime.arrays import Floats, Values
from peakmix.runtime.stored import Array, Stored

_CACHED_CELLS = 1 << 17  # worked on at once, so that they stay in the cache
_CLIP = 4.0  # deviations; further out, one row would outweigh dozens in the loss
_MOST_LEVELS, _MOST_SLOTS = 64, 8192  # of a column and of a table, to bound time and memory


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
        """The slots of each row."""
        width = len(self.base) + 1  # a spare last slot takes levels that have none
        out, step = np.empty((len(values), width), dtype), max(64, _CACHED_CELLS // width)
        for at in range(0, len(values), step):
            self._fill(out[at : at + step], values[at : at + step])
        return out[:, :-1]

    def _fill(self, out: Floats, values: Values) -> None:
        (cold, hot), count = self._hot, len(self.numeric)
        out[:] = cold
        if count:
            z = values[:, self.numeric]  # a copy, which all that follows works in
            np.minimum(np.maximum(z, self.low, out=z), self.high, out=z)
            z -= self.shift
            z /= self.scale
            if len(self.skewed):
                powered = yeo_johnson(z[:, self.skewed], self.power)
                z[:, self.skewed] = (powered - self.power_shift) / self.power_scale
            z.clip(-self.bound, self.bound, out=z)
            z *= self.gain[:count]
            np.copyto(out[:, :count], z, where=z == z, casting="same_kind")
        if len(self.categorical):
            codes = np.fmax(values[:, self.categorical], -2).astype(np.intp)
            slots = self.slot_of_code[codes + self.first_code]
            out.reshape(-1)[slots + np.arange(0, out.size, len(cold))[:, None]] = hot[slots]

    def slots_of(self, column: int) -> NDArray[np.intp]:
        """Of each code of the categorical column at this place, counted from -2."""
        return self._slots_by_column()[int(np.flatnonzero(self.categorical == column)[0])]

    def _slots_by_column(self) -> list[NDArray[np.intp]]:
        return np.split(self.slot_of_code, self.first_code[1:] - 2)

    def stretched(self, values: Values, columns: Sequence[Scalar]) -> "Scaler":
        """For a later table: its numbers are not clipped away, and its new levels are unseen."""
        low, high = self.low.copy(), self.high.copy()
        for slot, at in enumerate(self.numeric):
            if len(known := values[~np.isnan(values[:, at]), at]):
                least, most = np.quantile(known, [0.01, 0.99])
                slack = (most - least) / 4
                low[slot], high[slot] = min(low[slot], least - slack), max(high[slot], most + slack)
        parts = self._slots_by_column()
        for place, at in enumerate(self.categorical):
            more = max(0, columns[at].code_count + 2 - len(parts[place]))
            parts[place] = np.pad(parts[place], (0, more), constant_values=parts[place][1])
        firsts = np.cumsum([0, *map(len, parts)])[: len(self.categorical)] + 2
        changes = {"slot_of_code": np.concatenate(parts), "first_code": firsts}
        return Scaler(
            **{n: getattr(self, n) for n in Scaler.model_fields}
            | changes
            | {"low": low, "high": high}
        )


def fit_scaler(values: Values, columns: Sequence[Scalar], style: Style) -> Scaler:
    """Ask each column how it is encoded, and lay the answers out to be applied all at once."""
    unordered = sum(not column.ordered for column in columns)
    most = min(_MOST_LEVELS, max(2, _MOST_SLOTS // max(unordered, 1)))
    encodings = [column.encoding(values[:, at], style, most) for at, column in enumerate(columns)]
    scaled = {at: each for at, each in enumerate(encodings) if isinstance(each, Scaled)}
    one_hot = {at: each for at, each in enumerate(encodings) if isinstance(each, OneHot)}
    numbers = list(scaled.values())
    base, gain, owner = [number.fill for number in numbers], [1.0] * len(numbers), list(scaled)
    slot_of_code: list[int] = []
    first_code = []
    for at, levels in one_hot.items():
        first_code.append(len(slot_of_code) + 2)
        slot_of_code += np.where(levels.slots < 0, -1, levels.slots + len(base)).tolist()
        base += levels.base
        gain += [levels.gain] * len(levels.base)
        owner += [at] * len(levels.base)
    weight = np.array([columns[at].weight for at in owner])
    skewed = [at for at, number in enumerate(numbers) if number.power]
    low, high, shift, scale = np.array([number[:4] for number in numbers]).reshape(-1, 4).T
    power, power_shift, power_scale = (
        np.array([numbers[at].power for at in skewed]).reshape(-1, 3).T
    )
    return Scaler(
        numeric=np.array(list(scaled), int), low=low, high=high, shift=shift, scale=scale,
        skewed=np.array(skewed, int), power=power, power_shift=power_shift, power_scale=power_scale,
        bound=_CLIP if style == "standard" else 1e3,
        categorical=np.array(list(one_hot), int), first_code=np.array(first_code, int),
        slot_of_code=np.array(slot_of_code, int) % (len(base) + 1),
        base=np.array(base) * weight, gain=np.array(gain) * weight, owner=np.array(owner, int),
    )  # fmt: skip
