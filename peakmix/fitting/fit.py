"""A fit from end to end: read, sample, survey, publish. A re-cut skips the first three."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.fitting import files
from peakmix.fitting.publish import Fitted, publish
from peakmix.fitting.trained import Trained
from peakmix.fitting.workset import Workset
from peakmix.formats.opening import open_archive
from peakmix.media.files import read_cell
from peakmix.methods.base import Sample
from peakmix.methods.registry import method_of
from peakmix.methods.survey import Grouping, Survey
from peakmix.model.model import Model
from peakmix.options import Options, parse_options
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.context import Context
from peakmix.runtime.devices import choose_device
from peakmix.runtime.progress import Progress
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.score import score_rows
from peakmix.tables.reading import read_for_fit
from peakmix.tables.sample import Ranked, rows_at
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

_LEAST_ROWS = 5  # a density needs neighbours


def fit(data: Any, options: Options, folder: Path, context: Context) -> Fitted:
    """Cluster a path or a table in memory. `folder` receives the model and its files."""
    choose_device(options.device)  # refuses a missing GPU before the file is read
    with TemporaryDirectory(prefix="peakmix-") as scratch, serial_blas():
        table = read_for_fit(
            data, options, folder / files.BLOCKS, Path(scratch), context.within(0, 0.4)
        )
        ranked = Ranked.of(table.blocks, table.schema.with_role("feature"))
        _check_size(options.k, table.schema.rows, len(ranked.firsts))
        chosen, sample = draw_sample(ranked, options, context.within(0.4, 0.7).progress)
        method = method_of(options)
        survey = method.survey(sample)
        workset = Workset(
            order=ranked.order,
            distinct=len(ranked.firsts),
            sample=chosen,
            survey=survey,
            warnings=table.warnings + method.warnings(len(chosen), table.schema.rows),
        )
        (folder / files.WORKSET).write_bytes(workset.to_bytes())
        trained = Trained(table.schema, table.featurizers, table.blocks, workset, sample, survey)
        fitted = publish(trained, options, folder, context.within(0.7, 1), table.embedder.open_file)
        return replace(fitted, unusable=table.embedder.unusable)


def draw_sample(ranked: Ranked, options: Options, progress: Progress) -> tuple[Indexes, Sample]:
    """An even sample and its rows' positions. Rows of any remote group join it."""
    method = method_of(options)
    chosen = ranked.choose(method.params.sample_rows)
    rows = rows_at(ranked.blocks, chosen, ranked.features)
    remote, joining = method.find_remote(ranked, rows.values)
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
    workset = Workset.from_bytes((folder / files.WORKSET).read_bytes())
    _check_size(k, model.table.rows, workset.distinct)
    blocks, before = Spool(folder / files.BLOCKS), parse_options(model.options)
    rows = rows_at(blocks, workset.sample, model.features)
    survey = workset.survey or _survey_of(model, rows)
    options = before.model_copy(update={"k": k, "view": view, "device": "auto"})
    device = choose_device(options.device)
    sample = Sample(rows, model.features, options.seed, device, context.progress, survey.remote)
    standing = model.score if (k, view) == (model.clusters.k, before.view) else None
    trained = Trained(model.table, model.featurizers, blocks, workset, sample, survey, standing)
    open_file = partial(read_cell, open_archive(upload, context.limits)) if upload else None
    with serial_blas():
        return publish(trained, options, folder, context, open_file)


def _survey_of(model: Model, rows: Rows) -> Survey:
    """What a fit of format 1 knew: one embedding, and its clusters."""
    embedding = model.score.embedding
    view = Grouping(space=embedding, labels=score_rows(model.score, rows).cluster)
    scores = {each.k: each.score for each in model.clusters.scores}
    return Survey(learned=embedding, layout=embedding.layout, views=[view], scores=scores)


def _check_size(k: int | None, rows: int, distinct: int) -> None:
    if k and k > distinct:
        message = (
            f"k is {k}, but the number of distinct rows is only {distinct:,}. Choose a smaller k."
        )
        raise PeakmixError("k_too_large", message)
    if rows < _LEAST_ROWS:
        message = (
            f"Too few rows to cluster: the table has {rows}, and at least {_LEAST_ROWS} are needed."
        )
        raise PeakmixError("too_few_rows", message)
