"""Score a whole table. The service, the command, a loaded model and the estimator all use this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pydantic import BaseModel

from peakmix.errors import Notice
from peakmix.model.model import Model
from peakmix.options import TableOptions
from peakmix.results.scoring import Drift
from peakmix.runtime.context import Context
from peakmix.runtime.progress import Progress, silent
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.drift import BatchTally, measure_drift, tally
from peakmix.scoring.labels import labels_of_block, with_errors
from peakmix.scoring.reading import read_for_scoring, rows_left_out
from peakmix.scoring.score import Scores, score_block
from peakmix.tables.spool import Spool

_TOO_LONG = "The row has more cells than the table has columns."


class BatchReport(BaseModel):
    """What is said of a table once all of it is scored."""

    rows: int
    refused: int
    warnings: list[Notice]
    drift: Drift


@dataclass
class Batch:
    """Typed blocks for one model. They can be scored in any order, and by several workers."""

    model: Model
    blocks: Spool
    warnings: list[Notice] = field(default_factory=list)
    tallies: list[BatchTally] = field(default_factory=list)
    """Of each block that has been labelled."""

    @classmethod
    def read(
        cls, model: Model, data: Any, given: TableOptions, folder: Path, context: Context
    ) -> "Batch":
        """Type a path or a table in memory. The blocks go into `folder`."""
        blocks = Spool(folder)
        return cls(model, blocks, read_for_scoring(model, data, given, blocks, context))

    def labels(
        self, progress: Progress = silent, watch: Callable[[Scores], object] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Each block's labels, with a line for every row of the input. `watch` sees all scores."""
        model = self.model
        for at, block in enumerate(self.blocks):
            progress("scoring", at / len(self.blocks))
            with serial_blas():
                scores = _watched(score_block(model.score, model.features, block), watch)
                labels = labels_of_block(block, scores, model.features, model.identifiers)
            if labels["cluster"].null_count:
                block = block.filter(labels["cluster"].is_valid())
            if left_out := rows_left_out(block):
                labels = with_errors(labels, left_out, _TOO_LONG)
            self.tallies.append(tally(model, block, labels["cluster"]))
            yield labels

    def report(self) -> BatchReport:
        """Once every block is labelled."""
        return report_on(self.model, self.warnings, self.tallies)


def report_on(model: Model, warnings: list[Notice], tallies: Sequence[BatchTally]) -> BatchReport:
    """From the tallies of all blocks, wherever they were labelled."""
    refused = sum(each.refused for each in tallies)
    rows = refused + sum(sum(each.clusters) for each in tallies)
    drift = measure_drift(model, tallies)
    return BatchReport(rows=rows, refused=refused, warnings=warnings, drift=drift)


@contextmanager
def open_batch(model: Model, data: Any, given: TableOptions, context: Context) -> Iterator[Batch]:
    """A batch for this process alone, whose blocks are removed afterwards."""
    with TemporaryDirectory(prefix="peakmix-") as folder:
        yield Batch.read(model, data, given, Path(folder), context)


def _watched(
    scores: Iterable[Scores], watch: Callable[[Scores], object] | None
) -> Iterator[Scores]:
    for part in scores:
        if watch:
            watch(part)
        yield part
