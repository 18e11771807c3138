"""A fitted model as users hold it."""

from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from peakmix.errors import PeakmixError, issue
from peakmix.exports.offers import Offers
from peakmix.fitting import files
from peakmix.fitting.specimens import read_specimens, stored_specimens
from peakmix.formats.frames import Positional, as_records
from peakmix.formats.terms import Terms
from peakmix.model.model import Model
from peakmix.model.takeaway import MapPoints, Takeaway
from peakmix.options import Included, Options, batch_options, inherit, parse_options
from peakmix.results.clusters import Clusters
from peakmix.results.comparison import Comparison
from peakmix.results.table import TableSummary
from peakmix.runtime.context import Context
from peakmix.scoring.assign import Answer, Assigner
from peakmix.scoring.batch import for_every_row, open_batch
from peakmix.scoring.joining import with_inputs
from peakmix.scoring.labels import with_cluster_names
from peakmix.tables.typed import Rows

if TYPE_CHECKING:
    from peakmix.exports.study import Study
    from peakmix.fitting.publish import Fitted


class LoadedModel(Offers):
    """What `peakmix.load` gives, and the estimator's `model_`."""

    def __init__(self, stored: Model, rows: Rows | None = None) -> None:
        self.stored, self._rows = stored.model_copy(update={"takeaway": None}), rows
        self._known = stored.takeaway

    @classmethod
    def of(cls, fitted: "Fitted", folder: Path) -> "LoadedModel":
        """From a fit that has left its files in `folder`. It keeps some rows, in memory alone."""
        points = MapPoints.from_bytes((folder / files.MAP_POINTS).read_bytes())
        known = Takeaway(map=points, warnings=fitted.warnings)
        model = fitted.model.model_copy(update={"takeaway": known})
        return cls(model, stored_specimens(model, folder))

    @cached_property
    def _own_study(self) -> "Study":
        from peakmix.exports.study import Study  # scoring needs none of it

        return Study(self.stored, self._known, self._rows)

    def _study(self, data: Any = None) -> "Study":
        own = self._own_study
        return own if data is None else own.on(read_specimens(self.stored, data))

    def _repr_html_(self) -> str:
        return self._summary_html()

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

    def label(self, data: Any, include: Included | None = None, **options: Any) -> pa.Table:
        """What a batch gives for a path or a table in memory. It takes a batch's options.

        `include="all"` adds the table's own columns. Each of the batch's warnings is issued as a
        `PeakmixWarning`.
        """
        if include not in (None, *get_args(Included)):
            raise PeakmixError("invalid_request", "`include` is 'all' or 'identifiers'.")
        given, context = batch_options(options), Context()
        with open_batch(self.stored, data, given, context) as batch:
            blocks = [
                with_cluster_names(each, self.stored.cluster_names) for each in batch.labels()
            ]
        issue(batch.report().warnings)
        if include == "all":
            terms = Terms(given.table, context.limits)
            blocks = list(with_inputs(blocks, self.stored.table, data, terms, typed=True))
        return pa.Table.from_batches(blocks)

    def predict(self, data: Any, **options: Any) -> NDArray[np.int64]:
        """Each row's cluster. One that cannot be scored raises; `label` marks it."""
        if not isinstance(data, str | Path):
            data = Positional(data, self.stored.table.in_file)
        given = batch_options(options)
        places, notices = for_every_row(self.stored, data, given, lambda scores: scores.cluster)
        issue(notices)
        return np.asarray(self.stored.ids[places], np.int64)

    def simplify(self, data: Any) -> "LoadedModel":
        """Its scorecard as a model, whose `sql` gives just its labels. `data` is profiled anew."""
        from peakmix.fitting.simplify import simplify_on  # this needs PyTorch

        with TemporaryDirectory(prefix="peakmix-") as name:
            return self.of(simplify_on(self.stored, data, Path(name), Context()), Path(name))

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
        Path(path).write_bytes(self._own_study.model_file())

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's file, and so outlives changes to the classes within."""
        return _from_bytes, (self._own_study.model_file(),)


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
