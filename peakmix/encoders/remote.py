"""Small groups far from the rest. Scaling would clip them away, so they get a dimension each."""

import numpy as np

from peakmix.peaks.metric import squared_distances
from peakmix.runtime.arrays import Indexes, Values
from peakmix.runtime.stored import Array, Stored

FURTHEST = 1e6  # in scaled units; its square still leaves float64 four decimals


class RemoteGroups(Stored, frozen=True):
    """A row is in a group if it lies nearer to it than to all anchors, by more than its border."""

    columns: Array
    shift: Array
    scale: Array
    anchors: Array
    """Typical ordinary rows, in scaled units."""
    centers: Array
    borders: Array
    height: float = 1.0
    """Of a member in its group's dimension, where all other rows have 0."""

    def __call__(self, values: Values) -> Values:
        """Each row's place in the groups' dimensions."""
        members = self.group_of(values)[:, None] == np.arange(len(self.centers))
        return np.where(members, self.height, 0.0)

    def group_of(self, values: Values) -> Indexes:
        """Each row's group, or -1."""
        lead = self._leads((values[:, self.columns] - self.shift) / self.scale)
        past = lead > self.borders
        return np.where(past.any(axis=1), np.where(past, lead, -np.inf).argmax(axis=1), -1)

    def _leads(self, z: Values) -> Values:
        """By how much each centre's squared distance is the smaller. Blanks count for neither."""
        blank, places = np.isnan(z), np.vstack([self.anchors, self.centers])
        # The clip keeps an absurd value from cancelling every digit of the difference.
        squared = squared_distances(np.where(blank, 0, z).clip(-FURTHEST, FURTHEST), places)
        squared -= blank.astype(z.dtype) @ (places**2).T
        ordinary, remote = np.split(squared, [len(self.anchors)], axis=1)
        return np.asarray(ordinary.min(axis=1, keepdims=True) - remote)
