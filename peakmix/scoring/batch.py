"""Score a whole table. The service, the command, a loaded model and the estimator all use this."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from peakmix.errors import Notice, PeakmixError, listed
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.results.scoring import Drift, ThenAndNow
from peakmix.runtime.arrays import Mask
from peakmix.runtime.context import Context
from peakmix.runtime.progress import Progress, silent
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.drift import BatchTally, measure_drift, tally
from peakmix.scoring.followup import then_and_now, with_outcomes
from peakmix.scoring.labels import NO_VALUES, finished, labels_of_block, with_errors
from peakmix.scoring.probability import odds_of
from peakmix.scoring.reading import read_for_scoring, rows_left_out
from peakmix.scoring.score import Scores, score_block, watched
from peakmix.tables.spool import Spool

_TOO_LONG = "The row has more cells than the table has columns."


class BatchReport(BaseModel):
    """What is said of a table once all of it is scored."""

    rows: int
    refused: int
    warnings: list[Notice]
    drift: Drift
    names: list[str] = []
    """Of the clusters, as they were then."""
    ids: list[int] = []
    outcomes: list[ThenAndNow] | None = None
    as_of: str | None = None

    @property
    def names_by_id(self) -> dict[int, str]:
        """A report that was stored with format 1 has neither names nor ids."""
        names = self.names or [f"Cluster {at}" for at in range(len(self.drift.shares))]
        return dict(zip(self.ids or range(len(names)), names, strict=True))


@dataclass
class Batch:
    """Typed blocks for one model. They can be scored in any order, and by several workers."""

    model: Model
    blocks: Spool
    warnings: list[Notice] = field(default_factory=list)
    as_of: str | None = None
    tallies: list[BatchTally] = field(default_factory=list)
    """Of each block that has been labelled."""
    blank_rows: bool = False
    """Whether rows with no value are labelled even if the training table had none."""

    @classmethod
    def read(
        cls, model: Model, data: Any, given: Options, folder: Path, context: Context
    ) -> "Batch":
        """Type a path or a table in memory. The blocks go into `folder`."""
        blocks = Spool(folder)
        return cls(model, blocks, *read_for_scoring(model, data, given, blocks, context))

    def labels(
        self, progress: Progress = silent, watch: Callable[[Scores], object] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Each block's labels, with a line for every row of the input. `watch` sees all scores."""
        model, blank_rows = self.model, self.blank_rows or self.model.blank_rows
        for at, block in enumerate(self.blocks):
            progress("scoring", at / len(self.blocks))
            with serial_blas():
                scores = watched(score_block(model.score, model.features, block), watch)
                labels = labels_of_block(
                    block, scores, model.features, model.identifiers, blank_rows
                )
            if labels["cluster"].null_count:
                block = block.filter(labels["cluster"].is_valid())
            if left_out := rows_left_out(block):
                labels = with_errors(labels, left_out, _TOO_LONG)
            clusters = labels["cluster"].drop_null().to_numpy()
            self.tallies.append(with_outcomes(tally(model, block, labels), model, block, clusters))
            yield finished(labels, model.ids, odds_of(model))

    def report(self) -> BatchReport:
        """Once every block is labelled."""
        return report_on(self.model, self.warnings, self.tallies, self.as_of)


def report_on(
    model: Model, warnings: list[Notice], tallies: Sequence[BatchTally], as_of: str | None
) -> BatchReport:
    """From the tallies of all blocks, wherever they were labelled. It fails if most rows did."""
    refused = sum(each.refused for each in tallies)
    rows = refused + sum(sum(each.clusters) for each in tallies)
    if refused:
        first = next(each.first_error for each in tallies if each.refused)
        message = f"{refused:,} of the {rows:,} rows could not be scored. {first}"
        if 2 * refused > rows:
            raise PeakmixError("most_rows_refused", message)
        warnings = [*warnings, Notice(code="rows_refused", message=message)]
    outcomes, left_out = then_and_now(model, tallies)
    return BatchReport(
        rows=rows,
        refused=refused,
        warnings=warnings + left_out,
        drift=measure_drift(model, tallies),
        names=list(model.cluster_names.values()),
        ids=list(model.cluster_names),
        outcomes=outcomes,
        as_of=as_of,
    )


@contextmanager
def open_batch(model: Model, data: Any, given: Options, context: Context) -> Iterator[Batch]:
    """A batch for this process alone, whose blocks are removed afterwards."""
    with TemporaryDirectory(prefix="peakmix-") as folder:
        yield Batch.read(model, data, given, Path(folder), context)


def for_every_row(
    model: Model, data: Any, given: Options, wanted: Callable[[Scores], NDArray[Any]]
) -> tuple[NDArray[Any], list[Notice]]:
    """A pipeline needs a result for every row, so one with no value gets it with a warning."""
    parts, blank = list[NDArray[Any]](), list[Mask]()

    def keep(scores: Scores) -> None:
        parts.append(wanted(scores))
        blank.append(scores.blank)

    with open_batch(model, data, given, Context()) as batch:
        batch.blank_rows = True
        for _ in batch.labels(watch=keep):
            if batch.tallies[-1].refused:
                raise PeakmixError("invalid_value", batch.tallies[-1].first_error)
    if rows := (np.flatnonzero(np.concatenate(blank)) + 1).tolist():
        message = f"Row {listed(rows)}: {NO_VALUES} Its cluster means nothing."
        batch.warnings.append(Notice(code="no_values", message=message))
    return np.concatenate(parts), batch.warnings
