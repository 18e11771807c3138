"""A fit from end to end: read, sample, survey, publish. A re-cut skips the first three."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from peakmix.errors import Notice, quoted
from peakmix.fitting import files
from peakmix.fitting.checks import check_size
from peakmix.fitting.guiding import deal, draw_guide
from peakmix.fitting.publish import Fitted, publish
from peakmix.fitting.sampling import draw_sample, rank
from peakmix.fitting.succession import precedent_of
from peakmix.fitting.trained import Trained
from peakmix.fitting.workset import Workset
from peakmix.formats.opening import open_archive
from peakmix.media.files import read_cell
from peakmix.methods.base import Sample
from peakmix.methods.registry import method_of
from peakmix.methods.survey import Grouping, Survey
from peakmix.model.model import Model
from peakmix.options import Options, parse_options
from peakmix.runtime.context import Context
from peakmix.runtime.devices import choose_device, own_modes
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.score import score_rows
from peakmix.tables.reading import Table, read_for_fit
from peakmix.tables.sample import rows_at
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows
from peakmix.tables.weights import weights_of


def fit(
    data: Any, options: Options, folder: Path, context: Context, earlier: Model | None = None
) -> Fitted:
    """Cluster a path or a table in memory. `folder` receives the model and its files.

    A refit gives the `earlier` model, and options that have inherited that model's.
    """
    choose_device(options.device)  # refuses a missing GPU before the file is read
    earlier = earlier and earlier.learned
    precedent = precedent_of(earlier, options) if earlier else None
    with TemporaryDirectory(prefix="peakmix-") as scratch, serial_blas(), own_modes():
        reading = context.within(0, 0.4)
        table = read_for_fit(
            data, options, folder / files.BLOCKS, Path(scratch), reading, precedent
        )
        trained = _train(table, options, earlier, context.within(0.4, 0.7))
        (folder / files.WORKSET).write_bytes(trained.workset.to_bytes())
        fitted = publish(trained, options, folder, context.within(0.7, 1), table.embedder.open_file)
        return replace(fitted, unusable=table.embedder.unusable)


def _train(table: Table, options: Options, earlier: Model | None, context: Context) -> Trained:
    schema, weights = table.schema, weights_of(table.schema, table.blocks)
    every = rank(schema, table.blocks, weights, options.guide)
    ranked = every if weights is None else every.among(weights > 0)
    if earlier and {column.name for column in ranked.features} == set(earlier.feature_names):
        ranked = replace(ranked, features=schema.named(earlier.feature_names))
    check_size(options, len(ranked.order), len(ranked.firsts))
    chosen, sample = draw_sample(ranked, options, context.progress, weights)
    if options.guide:
        folds = deal(table.blocks, ranked.features, every.order).folds
        sample = replace(sample, guide=draw_guide(schema, ranked, weights, folds))
    method = method_of(options)
    survey = method.survey(sample)
    warnings = table.warnings + method.warnings(len(chosen), schema.rows)
    if options.outcome is not None and not schema.with_role("outcome"):
        message = f"The file lacks the outcome {quoted(options.outcome)}; there are no rates."
        warnings.append(Notice(code="missing_column", message=message))
    workset = Workset(
        order=every.order,
        distinct=len(ranked.firsts),
        sample=chosen,
        weights=sample.weights,
        survey=survey,
        warnings=warnings,
    )
    return Trained(
        schema, table.featurizers, table.blocks, weights, workset, sample, survey, earlier
    )


def recut(
    model: Model, asked: Options, folder: Path, context: Context, upload: Path | None = None
) -> Fitted:
    """Publish a fit again, with the `k`, `min_share` and `view` that are `asked`.

    `folder` must hold its working set. With no `k`, the view's own clusters are the start. The
    `upload`, if it is still stored, supplies the previews of the new examples.
    """
    model = model.learned
    before = parse_options(model.options)
    changes = asked.model_dump(include={"k", "min_share", "view"})
    options = before.model_copy(update=changes)
    unchanged = (asked.k, asked.min_share) == (model.clusters.k, before.min_share)
    stands = asked.view == before.view and (unchanged or asked.k is None or before.start_from)
    trained = replace(
        resume(model, asked, folder, context),
        earlier=model if before.start_from else None,
        standing=model.score if stands else None,
        recut_of=model,
    )
    open_file = partial(read_cell, open_archive(upload, context.limits)) if upload else None
    with serial_blas(), own_modes():
        return publish(trained, options, folder, context, open_file)


def resume(model: Model, asked: Options, folder: Path, context: Context) -> Trained:
    """What a fit knew, from the working set that it left in `folder`."""
    workset = Workset.from_bytes((folder / files.WORKSET).read_bytes())
    check_size(asked, model.table.rows, workset.distinct)
    blocks, seed = Spool(folder / files.BLOCKS), model.options["seed"]
    rows = rows_at(blocks, workset.sample, model.features)
    survey = workset.survey or _survey_of(model, rows)
    device = choose_device("cpu" if asked.device == "cpu" else "auto")  # any worker may re-cut
    sample = Sample(
        rows, model.features, seed, device, context.progress, survey.remote, workset.weights
    )
    weights = weights_of(model.table, blocks)
    return Trained(model.table, model.featurizers, blocks, weights, workset, sample, survey)


def _survey_of(model: Model, rows: Rows) -> Survey:
    """What a fit of format 1 knew: one embedding, and its clusters."""
    embedding = model.score.embedding
    view = Grouping(space=embedding, labels=score_rows(model.score, rows).cluster)
    scores = {each.k: each.score for each in model.clusters.scores}
    return Survey(learned=embedding, layout=embedding.layout, views=[view], scores=scores)
