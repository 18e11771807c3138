"""Peakmix as a scikit-learn clusterer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pyarrow.parquet
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from peakmix.errors import Notice, issue
from peakmix.exports.offers import Offers
from peakmix.exports.study import Study
from peakmix.fitting import files
from peakmix.fitting.fit import fit
from peakmix.formats.frames import Positional
from peakmix.loaded import LoadedModel, fit_options
from peakmix.options import Device, Features, MethodName, batch_options
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.scoring.batch import for_every_row
from peakmix.scoring.score import Scores


class PeakMix(Offers, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]  # fmt: skip  # noqa: E501
    """Clusters a path, a frame, a series, an array, a sparse matrix, or a list of records or texts.

    The parameters are those of `peakmix.options.Options`. After `fit` there are `labels_`,
    `n_clusters_`, `clusters_` (the profiles), `warnings_` and `model_`, which can be saved.
    With `group_by`, each result is a key's, and `keys_` has the keys of `labels_`.
    """

    def __init__(
        self,
        k: int | Sequence[int] | None = None,
        *,
        min_share: float | None = None,
        method: MethodName = "auto",
        view: int = 0,
        start_from: str | Path | LoadedModel | None = None,
        use: list[str] | None = None,
        ignore: list[str] | None = None,
        describe: list[str] | None = None,
        outcome: str | None = None,
        guide: bool | None = None,
        row_weight: str | None = None,
        group_by: dict[str, str] | None = None,
        optional: list[str] | None = None,
        columns: dict[str, dict[str, Any]] | None = None,
        table: dict[str, Any] | None = None,
        features: Features = "pretrained",
        params: dict[str, Any] | None = None,
        seed: int = 0,
        device: Device = "auto",
    ) -> None:
        self.k, self.method, self.ignore, self.describe = k, method, ignore, describe
        self.outcome, self.columns, self.table, self.features = outcome, columns, table, features
        self.params, self.seed, self.device, self.view = params, seed, device, view
        self.optional, self.min_share, self.start_from = optional, min_share, start_from
        self.use, self.guide, self.row_weight, self.group_by = use, guide, row_weight, group_by

    def fit(self, X: Any, y: object = None) -> Self:  # noqa: N803
        """`y` is ignored. A file's malformed rows get no label, and a warning names them."""
        defaults = PeakMix().get_params()
        given = {
            name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            for name, value in self.get_params(deep=False).items()
        }
        options, earlier = fit_options({n: v for n, v in given.items() if v != defaults[n]})
        with TemporaryDirectory(prefix="peakmix-") as folder:
            fitted = fit(X, options, Path(folder), Context(), earlier)
            labels = pyarrow.parquet.read_table(Path(folder) / files.LABELS)
            model = LoadedModel.of(fitted, Path(folder))
        self.keys_ = np.array(labels[1], object) if options.group_by else None
        self.labels_ = np.array(labels["cluster"], np.int64)
        self.model_, self.warnings_ = model, fitted.warnings
        self.clusters_ = fitted.clusters
        self.n_clusters_ = self._n_features_out = self.clusters_.k
        shape = getattr(X, "shape", None)
        self.n_features_in_ = (*shape, 1)[1] if shape else len(fitted.model.table.in_file)
        issue(notice for notice in fitted.warnings if notice.code == "ragged_rows")
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:  # noqa: N803
        """Each row's cluster. One that cannot be scored raises; `model_.label` marks it."""
        clusters, notices = self._scored(X, lambda scores: scores.cluster)
        issue(notices)
        return np.asarray(self.model_.stored.ids[clusters], np.int64)

    def transform(self, X: Any) -> Floats:  # noqa: N803
        """Each row's distance to each cluster, in order of id, as with `KMeans`."""
        distances, notices = self._scored(X, lambda scores: scores.distances)
        issue(notices)
        return distances

    def _scored(
        self, data: Any, wanted: Callable[[Scores], NDArray[Any]]
    ) -> tuple[NDArray[Any], list[Notice]]:
        data, given = self._positional(data), batch_options({"optional": self.optional or []})
        return for_every_row(self.model_.stored, data, given, wanted)

    def _study(self, data: Any = None) -> Study:
        check_is_fitted(self)
        return self.model_._study(None if data is None else self._positional(data))

    def simplify(self, X: Any) -> LoadedModel:  # noqa: N803
        """The scorecard of `model_` as a model, whose `sql` gives just its labels."""
        data = self._positional(X)  # first, as it refuses an estimator that is not fitted
        return self.model_.simplify(data)

    @property
    def _repr_html_(self) -> Any:
        """The clusters, once there are some; until then, scikit-learn's diagram."""
        return self._summary_html if hasattr(self, "model_") else super()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        own = {"text/html": self._summary_html()} if hasattr(self, "model_") else {}
        return dict(super()._repr_mimebundle_(**options) | own)

    def _positional(self, data: Any) -> Any:
        """An array's columns are those of the fit, without any index."""
        check_is_fitted(self)
        own = self.model_.stored.table.in_file[-self.n_features_in_ :]
        return data if isinstance(data, str | Path) else Positional(data, own)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.string = inputs.categorical = inputs.sparse = True
        return tags
