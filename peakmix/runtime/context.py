"""What surrounds a piece of work, as opposed to the options that decide its result."""

from dataclasses import dataclass, field, replace

from peakmix.runtime.library import EncoderLibrary
from peakmix.runtime.limits import Limits
from peakmix.runtime.progress import Progress, silent, within


@dataclass(frozen=True)
class Context:
    """The limits on the work, the encoders to use, and whom to tell of progress."""

    limits: Limits = field(default_factory=Limits)
    encoders: EncoderLibrary = field(default_factory=EncoderLibrary)
    progress: Progress = silent

    def within(self, start: float, end: float) -> "Context":
        """For a step that fills this part of the whole."""
        return replace(self, progress=within(self.progress, start, end))
