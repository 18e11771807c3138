"""The colours of clusters and of the heat table, for the page, reports and notebooks."""

from collections.abc import Collection, Mapping, Sequence

_COLORS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333"
"""Okabe and Ito's. Every cluster is numbered too, for print in grey."""
_FULL_SHADE = 1.5  # the effect size at which a colour is strongest
_BELOW, _ABOVE = (86, 160, 220), (240, 150, 60)  # light enough for black text


def color(mark: int) -> str:
    """Of a cluster with this place in the palette."""
    return _COLORS[mark % len(_COLORS)]


def shape(mark: int) -> int:
    """A number that tells apart the marks of one colour."""
    return mark // len(_COLORS)


def marks_for(
    ids: Sequence[int], kept: Mapping[int, int], former: Collection[int]
) -> dict[int, int]:
    """Some clusters have `kept` a mark. The others get a `former` one only if colours run out."""
    free = sorted(
        set(range(len(ids) + len(former))) - set(kept.values()),
        key=lambda mark: (shape(mark), mark in former, mark),
    )
    return {number: kept[number] if number in kept else free.pop(0) for number in ids}


def shade(effect: float) -> str | None:
    """Blue below the other rows, and orange above them."""
    depth, full = min(abs(effect) / _FULL_SHADE, 1), _ABOVE if effect > 0 else _BELOW
    parts = (round(255 + (part - 255) * depth) for part in full)
    return "#" + "".join(f"{part:02x}" for part in parts) if effect else None
