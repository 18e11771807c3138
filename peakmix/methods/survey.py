"""What a method has learnt of a sample before k matters. It is kept for re-cuts."""

from peakmix.encoders.embedding import Embedding, Layout
from peakmix.encoders.remote import RemoteGroups
from peakmix.runtime.stored import Array, Stored

DIFFERENT = 0.75
"""Two views agree at less than this adjusted Rand index."""


class Grouping(Stored, frozen=True):
    """A partition of the sample's ordinary rows, and the space in which it was found."""

    space: Embedding
    labels: Array
    """-1 for a row that was not searched."""
    rivals: list[Array] = []
    """The labels that other seeds might have given."""

    @property
    def k(self) -> int:
        """The number of clusters."""
        return int(self.labels.max()) + 1


class Survey(Stored, frozen=True):
    """The papers' methods fill in `learned` alone."""

    learned: Embedding | None = None
    """The autoencoder's space, which serves any k that `levels` lacks."""
    fine: Embedding | None = None
    """Of text and media: the space that serves a large k."""
    layout: Layout = "groups"
    views: list[Grouping] = []
    """Different groupings, the best first. A view's id is its place here."""
    levels: list[Grouping] = []
    """The first view's stand-ins for other values of k."""
    scores: dict[int, float] = {}
    remote: RemoteGroups | None = None

    @property
    def remote_groups(self) -> int:
        """How many clusters each view has beyond those of its ordinary rows."""
        return len(self.remote.centers) if self.remote else 0
