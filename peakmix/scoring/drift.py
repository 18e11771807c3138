"""Whether a batch still looks like the training table."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from pydantic import BaseModel
from scipy import special

from peakmix.formats.cells import Cells
from peakmix.model.model import Model
from peakmix.results.scoring import Drift, Shift

_SHIFTED = 0.1  # the index at which credit scoring customarily takes notice
_FALSE_ALARMS = 0.001  # of batches that have not drifted: one in three years of daily ones
_MOST_LISTED = 10  # columns; a wide table's would bury those that matter


class BatchTally(BaseModel):
    """Counts from one part of a batch."""

    clusters: list[int]
    columns: list[list[int]]
    refused: int


def tally(model: Model, block: pa.RecordBatch, clusters: pa.Array) -> BatchTally:
    """Count the scored rows of a typed block. `clusters` is null for each that was refused."""
    columns = []
    for bins in model.baseline:
        cells = Cells.of(block[bins.column])
        counts = np.bincount(bins.of(cells.values.to_numpy()), cells.counts(), len(bins.bins))
        columns.append(counts.astype(int).tolist())
    sizes = np.bincount(clusters.drop_null().to_numpy(), minlength=model.clusters.k)
    return BatchTally(clusters=sizes.tolist(), columns=columns, refused=clusters.null_count)


def measure_drift(model: Model, tallies: Iterable[BatchTally]) -> Drift:
    """Drifted means an index above 0.1, over and above what chance gives at these sizes."""
    tallies = list(tallies)
    rows, tests = model.table.rows, 1 + len(model.baseline)
    sizes = np.sum([each.clusters for each in tallies], axis=0)
    psi, drifted = _index(
        [cluster.share for cluster in model.clusters.clusters], sizes, rows, tests
    )
    shifts = []
    for at, bins in enumerate(model.baseline):
        value, shifted = _index(
            bins.overall, np.sum([each.columns[at] for each in tallies], axis=0), rows, tests
        )
        shifts.append(Shift(column=bins.column, psi=value))
        drifted |= shifted
    return Drift(
        drifted=drifted,
        psi=psi,
        shares=(sizes / max(sizes.sum(), 1)).tolist(),
        columns=sorted(shifts, key=lambda shift: -shift.psi)[:_MOST_LISTED],
    )


def _index(shares: list[float], counts: np.ndarray, rows: int, tests: int) -> tuple[float, bool]:
    """The population stability index, and whether it is too high."""
    before, total = np.array(shares), max(int(counts.sum()), 1)
    used = (before > 0) | (counts > 0)
    floor = 0.5 / min(rows, total)  # the same on both sides, or an empty bin would look shifted
    expected, found = (np.maximum(side[used], floor) for side in (before, counts / total))
    psi = float((found - expected) @ np.log(found / expected))
    chance = special.chdtri(max(used.sum() - 1, 1), _FALSE_ALARMS / tests) * (1 / rows + 1 / total)
    return round(psi, 4), bool(psi > _SHIFTED + chance)
