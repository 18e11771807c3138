"""A fit from end to end: read, sample, survey, cut. A re-cut skips the first three."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from peakmix.errors import Notice, PeakmixError
from peakmix.fitting.files import BLOCKS, WORKSET
from peakmix.fitting.publish import Fitted, Trained, publish
from peakmix.fitting.workset import Workset
from peakmix.media.columns import opener
from peakmix.methods.auto.remote import find_remote
from peakmix.methods.base import Sample
from peakmix.methods.registry import survey_sample
from peakmix.methods.survey import Grouping, Survey
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.context import Context
from peakmix.runtime.devices import choose_device
from peakmix.runtime.progress import Progress, within
from peakmix.runtime.threads import serial_blas
from peakmix.tables.reading import read_for_fit
from peakmix.tables.sample import Ranked, rows_at
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

MIN_ROWS = 5


def fit(data: Any, options: Options, folder: Path, context: Context) -> Fitted:
    """Cluster a file or a table in memory. `folder` receives the model and its files."""
    choose_device(options.device)  # refuses a missing GPU before the file is read
    with TemporaryDirectory(prefix="peakmix-") as scratch, serial_blas():
        reading = read_for_fit(
            data, options, folder / BLOCKS, Path(scratch), context.within(0, 0.4)
        )
        schema, warnings = reading.table.schema, reading.table.warnings
        ranked = Ranked.of(reading.table.blocks, schema.with_role("feature"))
        _check_size(options.k, schema.rows, len(ranked.firsts))
        chosen, sample = draw_sample(ranked, options, within(context.progress, 0.4, 0.7))
        if len(chosen) < schema.rows and options.method != "auto":
            message = (
                f"Fitted on a sample of {len(chosen):,} of the {schema.rows:,} rows, and labelled "
                "them all. See params.sample_rows."
            )
            warnings.append(Notice(code="sampled", message=message))
        survey = survey_sample(sample, options.method_params())
        workset = Workset(
            order=ranked.order,
            distinct=len(ranked.firsts),
            sample=chosen,
            survey=survey,
            warnings=warnings,
        )
        (folder / WORKSET).write_bytes(workset.to_bytes())
        trained = Trained(schema, reading.media.featurizers, ranked.blocks, workset, sample, survey)
        fitted = publish(trained, options, folder, context.within(0.7, 1), reading.media.open)
        return fitted.model_copy(update={"unusable": reading.media.unusable})


def draw_sample(ranked: Ranked, options: Options, progress: Progress) -> tuple[Indexes, Sample]:
    """An even sample and its rows' positions. For `auto`, rows of any remote group join it."""
    chosen, remote = ranked.choose(options.method_params().sample_rows), None
    rows = rows_at(ranked.blocks, chosen, ranked.features)
    if options.method == "auto":
        remote, joining = find_remote(ranked, rows.values)
        if len(joining := joining[~np.isin(joining, chosen)]):
            chosen = np.r_[chosen, joining]
            rows = rows_at(ranked.blocks, chosen, ranked.features)
    device = choose_device(options.device)
    return chosen, Sample(rows, ranked.features, options.seed, device, progress, remote)


def recut(
    model: Model, k: int, view: int, folder: Path, context: Context, upload: Path | None = None
) -> Fitted:
    """Publish a view of an earlier fit with `k` clusters. `folder` must hold its working set.

    The `upload`, if it is still at hand, supplies the previews of the new examples.
    """
    workset = Workset.from_bytes((folder / WORKSET).read_bytes())
    _check_size(k, model.table.rows, workset.distinct)
    blocks = Spool(folder / BLOCKS)
    rows = rows_at(blocks, workset.sample, model.features)
    survey = workset.survey or _survey_of(model, rows)
    options = model.options.model_copy(update={"k": k, "view": view, "device": "auto"})
    device = choose_device(options.device)
    sample = Sample(rows, model.features, options.seed, device, context.progress, survey.remote)
    same = (k, view) == (model.clusters.k, model.options.view)
    trained = Trained(
        model.table,
        model.featurizers,
        blocks,
        workset,
        sample,
        survey,
        model.score if same else None,
    )
    with serial_blas():
        return publish(
            trained, options, folder, context, opener(upload, context.limits) if upload else None
        )


def _survey_of(model: Model, rows: Rows) -> Survey:
    """What a fit of format 1 knew: one embedding, and its clusters."""
    embedding = model.score.embedding
    view = Grouping(space=embedding, labels=model.score(rows).cluster)
    scores = {each.k: each.score for each in model.clusters.scores}
    return Survey(learned=embedding, layout=embedding.layout, views=[view], scores=scores)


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
