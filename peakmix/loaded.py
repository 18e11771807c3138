"""A fitted model as users hold it."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from peakmix.errors import PeakmixError, issue
from peakmix.formats.frames import as_records
from peakmix.model.model import Model
from peakmix.options import Options, batch_options, inherit, parse_options
from peakmix.results.clusters import Clusters, Comparison
from peakmix.results.table import TableSummary
from peakmix.runtime.context import Context
from peakmix.scoring.assign import Answer, Assigner
from peakmix.scoring.batch import open_batch
from peakmix.scoring.labels import with_cluster_names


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

    def label(self, data: Any, **options: Any) -> pa.Table:
        """What a batch gives for a path or a table in memory. It takes a batch's options.

        Each of the batch's warnings is issued as a `PeakmixWarning`.
        """
        with open_batch(self.stored, data, batch_options(options), Context()) as batch:
            blocks = [
                with_cluster_names(each, self.stored.cluster_names) for each in batch.labels()
            ]
        issue(batch.report().warnings)
        return pa.Table.from_batches(blocks)

    def compare(self, old: "LoadedModel", data: Any) -> Comparison:
        """Where the `old` model's clusters go in this one, among the rows that both can score."""
        from peakmix.fitting.succession import comparison  # slow to import, and seldom needed

        before, after = (each.label(data)["cluster"] for each in (old, self))
        if len(before) != len(after):
            message = "The models roll the lines up in different ways, so their rows differ."
            raise PeakmixError("not_comparable", message)
        both = pa.table({"old": before, "new": after}).drop_null()
        names = old.stored.cluster_names, self.stored.cluster_names
        return comparison(both["old"].to_numpy(), both["new"].to_numpy(), *names)

    def save(self, path: str | Path) -> None:
        """As one file, for `peakmix.load`."""
        Path(path).write_bytes(self.stored.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's file, and so outlives changes to the classes within."""
        return _from_bytes, (self.stored.to_bytes(),)


def load(path: str | Path) -> LoadedModel:
    """Open a model that `GET /jobs/{id}/model`, `peakmix fit` or `save` wrote."""
    return _from_bytes(Path(path).read_bytes())


def fit_options(given: dict[str, Any]) -> tuple[Options, Model | None]:
    """For a fit with no service, where `start_from` is a model or the path of one."""
    if (start := given.get("start_from")) is None:
        return parse_options(given), None
    if not isinstance(start, str | Path | LoadedModel):
        message = (
            "`start_from` takes a model's path, what `load` gives, or an estimator's `model_`."
        )
        raise PeakmixError("invalid_options", message)
    earlier, name = (
        (start, "model") if isinstance(start, LoadedModel) else (load(start), Path(start).name)
    )
    return inherit(parse_options(given | {"start_from": name}), earlier.options), earlier.stored


def _from_bytes(content: bytes) -> LoadedModel:
    return LoadedModel(Model.from_bytes(content))
