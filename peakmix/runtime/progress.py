"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes the name of a stage and the fraction of the whole that is done."""


def silent(stage: str, fraction: float) -> None:
    """Report to nobody."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Let a step count from 0 to 1 while it fills a part of the whole."""
    return lambda stage, fraction: progress(stage, start + (end - start) * fraction)
