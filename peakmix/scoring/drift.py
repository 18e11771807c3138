"""Whether a batch still looks like the training table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pydantic import BaseModel
from scipy import special

from peakmix.formats.cells import Cells
from peakmix.model.model import Model
from peakmix.results.scoring import Drift, Shift

_SHIFTED = 0.1  # the index at which credit scoring customarily takes notice
_FALSE_ALARMS = 0.001  # of batches that have not drifted: one in three years of daily ones
_RISE = 0.02  # of the rows: a smaller rise in outliers, blanks or refusals is daily life
_MOST_LISTED = 10  # columns; a wide table's would bury those that matter


class BatchTally(BaseModel):
    """Counts from one part of a batch."""

    clusters: list[int]
    columns: list[list[int]]
    refused: int
    outliers: int = 0
    first_error: str = ""
    outcomes: list[list[float]] = []
    """The sums of an `OutcomeReader`."""
    unusable_outcomes: int = 0


def tally(model: Model, block: pa.RecordBatch, labels: pa.RecordBatch) -> BatchTally:
    """Count the scored rows of a typed block. Its `labels` also have those that were refused."""
    columns, clusters = [], labels["cluster"]
    for bins in model.baseline:
        cells = Cells.of(block[bins.column])
        counts = np.bincount(bins.of(cells.values.to_numpy()), cells.counts(), len(bins.bins))
        columns.append(counts.astype(int).tolist())
    sizes = np.bincount(clusters.drop_null().to_numpy(), minlength=model.clusters.k)
    errors = labels.filter(clusters.is_null()).slice(0, 1).to_pylist()
    return BatchTally(
        clusters=sizes.tolist(),
        columns=columns,
        refused=clusters.null_count,
        outliers=labels["outlier"].true_count,
        first_error="".join(f"Row {each['row']}: {each['error']}" for each in errors),
    )


def measure_drift(model: Model, tallies: Sequence[BatchTally]) -> Drift:
    """Every sign must pass its bound by more than chance would at these sizes."""
    trained, tests = model.table.rows, 3 + 2 * len(model.baseline)
    sizes = np.sum([each.clusters for each in tallies], axis=0)
    scored, refused = int(sizes.sum()), sum(each.refused for each in tallies)
    outliers = sum(each.outliers for each in tallies)
    before = [each.size / trained for each in model.clusters.clusters]
    psi, moved = _index(before, sizes, trained, tests)
    causes = ["the clusters' shares"] * moved
    # Fresh rows pass the bounds about twice as often as those that the bounds were drawn around.
    causes += ["outliers"] * _has_risen(2 * model.outlier_share, trained, outliers, scored, tests)
    causes += ["refusals"] * _has_risen(0, trained, refused, scored + refused, tests)
    shifts = []
    for at, bins in enumerate(model.baseline):
        counts = np.sum([each.columns[at] for each in tallies], axis=0)
        value, shifted = _index(bins.overall, counts, trained, tests)
        shifts.append(Shift(column=bins.column, psi=value))
        if _has_risen(bins.overall[-1], trained, counts[-1], scored, tests):
            causes.append(f"blanks in {bins.column}")
        elif shifted:
            causes.append(f"the values of {bins.column}")
    return Drift(
        drifted=bool(causes),
        causes=causes[:_MOST_LISTED],
        psi=psi,
        shares=(sizes / max(scored, 1)).tolist(),
        outliers=outliers / max(scored, 1),
        columns=sorted(shifts, key=lambda shift: -shift.psi)[:_MOST_LISTED],
    )


def _has_risen(before: float, trained: int, count: int, rows: int, tests: int) -> bool:
    """Whether so many of the rows are notably more than the share `before` of the `trained`."""
    if not count or count < (before + _RISE + before * (1 - before) / 4) * rows:
        return False
    # Were nothing changed, each case seen would fall among the new rows by their share of all rows.
    chance = special.bdtrc(count - 1, count + round(before * trained), rows / (rows + trained))
    return bool(chance < _FALSE_ALARMS / tests)


def _index(shares: list[float], counts: np.ndarray, rows: int, tests: int) -> tuple[float, bool]:
    """The population stability index, and whether it is too high."""
    before, total = np.array(shares), max(int(counts.sum()), 1)
    used = (before > 0) | (counts > 0)
    floor = 0.5 / min(rows, total)  # the same on both sides, or an empty bin would look shifted
    expected, found = (np.maximum(side[used], floor) for side in (before, counts / total))
    psi = float((found - expected) @ np.log(found / expected))
    chance = special.chdtri(max(used.sum() - 1, 1), _FALSE_ALARMS / tests) * (1 / rows + 1 / total)
    return round(psi, 4), bool(psi > _SHIFTED + chance)
