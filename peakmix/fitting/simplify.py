"""Publish a model's scorecard as a model of its own, so that its query gives just its labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from peakmix.columns.base.column import UNREADABLE
from peakmix.columns.base.scalar import scalars_of
from peakmix.encoders.embedding import Embedding
from peakmix.errors import PeakmixError, quoted
from peakmix.fitting import files
from peakmix.fitting.centering import Centered, Simplified, center
from peakmix.fitting.checks import check_size
from peakmix.fitting.distilling import distil
from peakmix.fitting.fit import resume
from peakmix.fitting.publish import Fitted, publish
from peakmix.fitting.sampling import choose, rank
from peakmix.fitting.specimens import specimens
from peakmix.fitting.trained import Trained
from peakmix.fitting.workset import Workset
from peakmix.methods.registry import method_of
from peakmix.model.model import Model, Scorer
from peakmix.options import Options, parse_options
from peakmix.profiles.outliers import distance_bounds
from peakmix.runtime.context import Context
from peakmix.runtime.devices import own_modes
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.probability import lead_of
from peakmix.scoring.reading import read_for_scoring
from peakmix.scoring.score import Scores, every_cluster, score_rows
from peakmix.tables.spool import Spool
from peakmix.tables.typed import whole_column
from peakmix.tables.weights import weights_of


def simplify(model: Model, folder: Path, context: Context) -> Fitted:
    """`folder` must hold the model's working set, and receives the new model and its files."""
    learned, before = model.learned, parse_options(model.options)
    options = before.model_copy(update={"k": before.k if isinstance(before.k, tuple) else None})
    with serial_blas(), own_modes():
        trained = replace(
            resume(learned, options, folder, context), earlier=learned, standing=learned.score
        )
        context.progress("simplifying", 0)
        centered = _with_card(model, trained, options)
        return publish(trained, options, folder, context, None, centered)


def _with_card(model: Model, trained: Trained, options: Options) -> Centered:
    """The map and the quality stay those of the learnt space, where a scorecard's would flatter."""
    learned, rows = model.learned, trained.sample.rows
    found = distil(model, specimens(model, trained.blocks, trained.workset.order))
    own = learned.score.embedding
    card = Embedding(inputs=own.inputs, branches=[], layout=own.layout, card=found.card)
    distances = found.centers.only(np.unique(found.centers.owner)).distances(card(rows, np.float64))
    kept = np.unique(found.centers.owner)[np.unique(distances.argmin(axis=1))]
    ids = model.ids[kept]
    scorer = _narrowed(model.score, kept).model_copy(
        update={"embedding": card, "centers": found.centers.only(kept)}
    )
    scores, judge = (
        score_rows(scorer, rows),
        _narrowed(learned.score, np.searchsorted(learned.ids, ids)),
    )
    percentiles, reach = distance_bounds(scores.cluster, scores.distance)
    before = model.ids[every_cluster(model.score, model.features, trained.blocks)]
    steeper = (
        np.log(_mean_lead(score_rows(judge, rows)) / _mean_lead(scores)) if len(ids) > 1 else 0
    )
    return replace(
        center(trained, options.model_copy(update={"k": None, "min_share": 0})),
        scorer=scorer.model_copy(update={"reach": reach}),
        percentiles=percentiles,
        simplified=Simplified(model, ids, before, judge, float(steeper)),
    )


def _narrowed(scorer: Scorer, kept: Any) -> Scorer:
    return scorer.model_copy(
        update={"centers": scorer.centers.only(kept), "reach": scorer.reach[kept]}
    )


def _mean_lead(scores: Scores) -> float:
    return float(lead_of(scores.distance, scores.margin).mean()) + 1e-9


def simplify_on(model: Model, data: Any, folder: Path, context: Context) -> Fitted:
    """With no service, where the working set has to be made again from a table."""
    model.check_plain()
    blocks = Spool(folder / files.BLOCKS)
    reading = read_for_scoring(
        model, data, Options(), blocks, context.within(0, 0.3), describe=True
    )
    typed = set(next(iter(blocks)).schema.names)
    absent = {c.name for c in scalars_of(model.table.columns) if c.role != "unused"} - typed
    columns = [c.changed(role="unused") if c.name in absent else c for c in model.table.columns]
    table = model.table.model_copy(update={"columns": columns, "rows": sum(map(len, blocks))})
    for column in scalars_of(c for c in columns if c.name in typed):
        if (whole_column(blocks, column.name) == UNREADABLE).any():
            message = f"Column {quoted(column.given_as)} has a cell that is not {column.expected}."
            raise PeakmixError("invalid_value", message)
    options, weights = parse_options(model.options), weights_of(table, blocks)
    every = rank(table, blocks, weights, guided=False)
    ranked = every if weights is None else every.among(weights > 0)
    check_size(Options(k=model.clusters.k), len(ranked.order), len(ranked.firsts))
    chosen, own = choose(ranked, weights, method_of(options).params.sample_rows)
    workset = Workset(
        order=every.order,
        distinct=len(ranked.firsts),
        sample=chosen,
        weights=own,
        warnings=reading.warnings,
    )
    (folder / files.WORKSET).write_bytes(workset.to_bytes())
    changes = {"table": table, "options": model.options | {"view": 0}, "takeaway": None}
    origin = model.origin and model.origin.model_copy(update=changes)
    return simplify(
        model.model_copy(update=changes | {"origin": origin}), folder, context.within(0.3, 1)
    )
