"""A batch's outcomes beside those of the training table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice, quoted
from peakmix.model.model import Model
from peakmix.results.outcomes import Outcome
from peakmix.results.scoring import ThenAndNow
from peakmix.runtime.arrays import Indexes
from peakmix.scoring.drift import BatchTally
from peakmix.scoring.outcomes import OutcomeReader
from peakmix.tables.typed import numbers_of


def with_outcomes(
    tally: BatchTally, model: Model, block: pa.RecordBatch, clusters: Indexes
) -> BatchTally:
    """The tally of a typed block's scored rows, with their outcomes if the block has any."""
    if not (reader := _reader(model)) or reader.column.name not in block.schema.names:
        return tally
    values = numbers_of(block, reader.column.name)
    given = [c.name for c in model.table.with_role("weight") if c.name in block.schema.names]
    weights = numbers_of(block, given[0]) if given else np.ones(len(values))
    # A level that the training file lacked, such as `Y` for `yes`, would dilute every rate.
    readable = np.isfinite(values) & (reader.column.continuous | (values >= 0))
    usable = readable & np.isfinite(weights) & (weights >= 0)
    sums = reader.sums(values[usable], clusters[usable], weights[usable], model.clusters.k)
    unusable = int((~usable & ~np.isnan(values)).sum())
    return tally.model_copy(update={"outcomes": sums.tolist(), "unusable_outcomes": unusable})


def then_and_now(
    model: Model, tallies: Sequence[BatchTally]
) -> tuple[list[ThenAndNow] | None, list[Notice]]:
    """For each cluster, if the batch has the outcome column; and any warning."""
    if not (reader := _reader(model)) or not (parts := [t.outcomes for t in tallies if t.outcomes]):
        return None, []
    pairs = [
        ThenAndNow(
            cluster=cluster.id,
            name=cluster.name,
            then=Outcome.model_validate(cluster.outcome, from_attributes=True),
            now=reader.outcome(sums),
        )
        for cluster, sums in zip(model.clusters.clusters, np.sum(parts, axis=0), strict=True)
    ]
    unusable = sum(each.unusable_outcomes for each in tallies)
    message = (
        f"`outcomes` leaves out {unusable:,} rows whose {quoted(reader.column.name)} is not one "
        "that the training file had, or whose weight cannot be used."
    )
    return pairs, [Notice(code="outcomes_left_out", message=message)] * bool(unusable)


def _reader(model: Model) -> OutcomeReader | None:
    """With the same rates as the model's own."""
    columns, then = scalars_of(model.table.with_role("outcome")), model.clusters.outcome
    if not columns or not then:
        return None
    (column,) = columns
    read = float if column.continuous else column.value
    origin = then.mean and then.mean.value
    return OutcomeReader(column, {read(name): name for name in then.rates or ()}, origin or 0)
