"""A fitted model as users hold it."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from peakmix.errors import PeakmixWarning
from peakmix.formats.frames import as_records
from peakmix.model.model import Model
from peakmix.options import Options, TableOptions, parse_options
from peakmix.results.clusters import Clusters
from peakmix.results.table import TableSummary
from peakmix.runtime.context import Context
from peakmix.scoring.assign import Answer, Assigner
from peakmix.scoring.batch import open_batch
from peakmix.scoring.score import Scores


class LoadedModel:
    """What `peakmix.load` gives, and the estimator's `model_`."""

    def __init__(self, stored: Model) -> None:
        self.stored = stored

    @property
    def clusters(self) -> Clusters:
        """What `GET /jobs/{id}/clusters` answered."""
        return Clusters.model_validate(self.stored.clusters, from_attributes=True)

    @property
    def table(self) -> TableSummary:
        """How the training file was read."""
        return self.stored.table.summary()

    @property
    def options(self) -> Options:
        """Those of the fit, with what each automatic choice became."""
        return parse_options(self.stored.options)

    def assign(self, records: Any, explain: bool = False) -> list[Answer]:
        """What `POST /assign` answers for a list of records, or for the rows of a frame."""
        return Assigner(self.stored, Context())(as_records(records), explain)

    def label(self, data: Any, table: Mapping[str, Any] | None = None) -> pa.Table:
        """What a batch gives for a path or a table in memory. `table` is the option of that name.

        Each of the batch's warnings is issued as a `PeakmixWarning`.
        """
        return label_table(self.stored, data, parse_options({"table": table or {}}).table)

    def save(self, path: str | Path) -> None:
        """As one file, for `peakmix.load`."""
        Path(path).write_bytes(self.stored.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's file, and so outlives changes to the classes within."""
        return _from_bytes, (self.stored.to_bytes(),)


def load(path: str | Path) -> LoadedModel:
    """Open a model that `GET /jobs/{id}/model`, `peakmix fit` or `save` wrote."""
    return _from_bytes(Path(path).read_bytes())


def label_table(
    model: Model, data: Any, given: TableOptions, watch: Callable[[Scores], object] | None = None
) -> pa.Table:
    """A batch's labels, in memory, with its warnings issued to whoever called the caller."""
    with open_batch(model, data, given, Context()) as batch:
        labels = pa.Table.from_batches(list(batch.labels(watch=watch)))
    for notice in batch.warnings:
        warnings.warn(PeakmixWarning(notice), stacklevel=3)
    return labels


def _from_bytes(content: bytes) -> LoadedModel:
    return LoadedModel(Model.from_bytes(content))
