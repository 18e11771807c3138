"""Peakmix as a scikit-learn clusterer."""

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

from peakmix.errors import PeakmixError
from peakmix.fitting.files import LABELS
from peakmix.fitting.fit import fit
from peakmix.options import Device, Features, Method, TableOptions, parse_options
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.scoring.batch import label_table, prepare
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows


class PeakMix(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters a pandas or polars frame, an array, a list of records or a file.

    The parameters are those of `peakmix.options.Options`. After `fit` there are `labels_`,
    `n_clusters_`, `clusters_` (the profiles), `warnings_` and `model_`, which can be saved.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        method: Method = "auto",
        view: int = 0,
        ignore: list[str] | None = None,
        describe: list[str] | None = None,
        outcome: str | None = None,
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

    def fit(self, X: Any, y: object = None) -> Self:  # noqa: N803
        """`y` is ignored."""
        given = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in self.get_params().items()
            if value is not None
        }
        with TemporaryDirectory(prefix="peakmix-") as folder:
            fitted = fit(X, parse_options(given), Path(folder), Context())
            labels = pyarrow.parquet.read_table(Path(folder) / LABELS, columns=["cluster"])
        self.labels_ = np.array(labels["cluster"], np.int64)
        self.model_, self.warnings_ = fitted.model, fitted.warnings
        self.clusters_ = fitted.model.clusters
        self.n_clusters_ = self._n_features_out = self.clusters_.k
        self.n_features_in_ = len(fitted.model.table.summary().columns)
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:  # noqa: N803
        data = self._checked(X)
        labels = label_table(self.model_, data, Context())
        if labels["cluster"].null_count:
            first = labels.filter(labels["error"].is_valid()).slice(0, 1).to_pylist()[0]
            raise PeakmixError("invalid_value", f"Row {first['row']}: {first['error']}")
        return np.array(labels["cluster"], np.int64)

    def transform(self, X: Any) -> Floats:  # noqa: N803
        """Each row's distance to each cluster, as with `KMeans`."""
        data, parts = self._checked(X), []
        score = self.model_.score
        with TemporaryDirectory(prefix="peakmix-") as folder:
            prepare(self.model_, data, TableOptions(), Path(folder), Context())
            for block in Spool(Path(folder)):
                for start in range(0, block.num_rows, 2048):
                    rows = Rows.of(block.slice(start, 2048), self.model_.features)
                    if any(np.isinf(part).any() for part in (rows.values, *rows.vectors)):
                        self.predict(X)  # raises, naming the row
                    parts.append(score.centers.distances(score.embedding(rows)))
        return np.vstack(parts)

    def _checked(self, data: Any) -> Any:
        check_is_fitted(self)
        if isinstance(data, np.ndarray) and data.ndim == 2:  # no names, so positions must match
            names = [column.name for column in self.model_.table.summary().columns]
            if data.shape[1] != len(names):
                message = (
                    f"X has {data.shape[1]} features, but PeakMix is expecting {len(names)} "
                    "features as input."
                )
                raise PeakmixError("no_known_columns", message)
            return dict(zip(names, data.T, strict=True))
        return data

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags
