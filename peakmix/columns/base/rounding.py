"""Values that people would choose: 50,000 and not 51,873."""

import math

_STEPS = 1, 0.5, 0.2  # of a power of ten, roundest first


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but without, `high`; or else `low`."""
    if low <= 0 < high:
        return 0.0
    if high > low:
        top = math.ceil(math.log10(max(abs(low), abs(high))))
        for step in (part * 10.0**power for power in range(top, top - 14, -1) for part in _STEPS):
            for count in (math.floor(low / step), math.ceil(low / step)):
                if low <= (value := float(f"{count * step:.15g}")) < high:
                    return value
    return low
