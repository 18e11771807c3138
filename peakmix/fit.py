"""A fit from end to end: read, sample, embed, cut. Also the re-cut, which skips the first three."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from peakmix.context import Context, serial_blas
from peakmix.devices import choose_device
from peakmix.errors import Notice, PeakmixError
from peakmix.media.columns import opener
from peakmix.methods.base import Sample
from peakmix.methods.registry import train_embedding
from peakmix.model import Model
from peakmix.options import Options
from peakmix.progress import within
from peakmix.publish import Fitted, Trained, publish
from peakmix.reading import read_for_fit
from peakmix.tables.sample import canonical_order, evenly, rank_rows, take_rows
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows
from peakmix.workset import BLOCKS, WORKSET, Workset

MIN_ROWS = 5
_SAMPLE_CELLS = 40_000_000


def fit(data: Any, options: Options, folder: Path, context: Context) -> Fitted:
    """Cluster a file or a table in memory. `folder` receives the model and its files."""
    params, device = options.method_params(), choose_device(options.device)
    with TemporaryDirectory(prefix="peakmix-") as scratch, serial_blas():
        reading = read_for_fit(
            data, options, folder / BLOCKS, Path(scratch), context.within(0, 0.4)
        )
        schema, blocks, warnings = (
            reading.table.schema,
            reading.table.blocks,
            reading.table.warnings,
        )
        features, hashes = canonical_order(blocks, schema.with_role("feature"))
        order, distinct = rank_rows(hashes)
        _check_size(options.k, schema.rows, len(distinct))
        chosen = evenly(order, min(params.sample_rows, _SAMPLE_CELLS // len(features)), distinct)
        if len(chosen) < schema.rows and options.method != "auto":
            message = (
                f"Fitted on a sample of {len(chosen):,} of the {schema.rows:,} rows, and labelled "
                "them all. See params.sample_rows."
            )
            warnings.append(Notice(code="sampled", message=message))
        names = [column.name for column in features]
        rows = Rows.of(take_rows(blocks, chosen, names), features)
        sample = Sample(
            rows, features, options.seed, device, within(context.progress, 0.4, 0.7), options.k
        )
        embedding = train_embedding(sample, params)
        workset = Workset(
            order=order,
            distinct=len(distinct),
            sample=chosen,
            points=embedding(rows),
            warnings=warnings,
        )
        (folder / WORKSET).write_bytes(workset.to_bytes())
        trained = Trained(schema, names, reading.media.featurizers, embedding, blocks, workset)
        fitted = publish(trained, options, folder, context.within(0.7, 1), reading.media.open)
        return fitted.model_copy(update={"unusable": reading.media.unusable})


def recut(
    model: Model, k: int, folder: Path, context: Context, upload: Path | None = None
) -> Fitted:
    """Cut an earlier fit's points into `k` clusters. `folder` must hold its working set.

    The `upload`, if it is still at hand, supplies the previews of the new examples.
    """
    workset = Workset.from_bytes((folder / WORKSET).read_bytes())
    _check_size(k, model.table.rows, workset.distinct)
    trained = Trained(
        model.table,
        model.feature_names,
        model.featurizers,
        model.score.embedding,
        Spool(folder / BLOCKS),
        workset,
    )
    options = model.options.model_copy(update={"k": k, "device": "auto"})
    with serial_blas():
        return publish(
            trained, options, folder, context, opener(upload, context.limits) if upload else None
        )


def _check_size(k: int | None, rows: int, distinct: int) -> None:
    if k and k > distinct:
        message = (
            f"k is {k}, but the number of distinct rows is only {distinct:,}. Choose a smaller k."
        )
        raise PeakmixError("k_too_large", message)
    if rows < MIN_ROWS:
        message = (
            f"Too few rows to cluster: the table has {rows}, and at least {MIN_ROWS} are needed."
        )
        raise PeakmixError("too_few_rows", message)
