"""From a trained embedding to a model: cut, label every row, describe, and write it all down."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from peakmix.errors import Notice, PeakmixError
from peakmix.fitting import files
from peakmix.fitting.workset import Workset
from peakmix.media.columns import Opener
from peakmix.media.featurizer import Featurizer
from peakmix.media.previews import write_previews
from peakmix.methods.base import Cut, Sample
from peakmix.methods.registry import cut_sample, settled_params
from peakmix.methods.survey import Survey
from peakmix.model.model import Model, Scorer
from peakmix.options import Options, unknown_view
from peakmix.peaks.centers import Centers
from peakmix.peaks.space import Space
from peakmix.profiles.describe import describe
from peakmix.profiles.members import Members
from peakmix.profiles.outliers import distance_bounds, value_bounds
from peakmix.profiles.plots import decision_graph, map_points
from peakmix.profiles.quality import assess
from peakmix.profiles.views import other_views
from peakmix.results import Bins, UnusableFile, View
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.context import Context
from peakmix.scoring.labels import label_block, score_block, write_parquet
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW


@dataclass(frozen=True)
class Trained:
    """What a fit or a re-cut has at hand before it cuts."""

    table: Schema
    featurizers: dict[str, Featurizer]
    blocks: Spool
    workset: Workset
    sample: Sample
    survey: Survey
    standing: Scorer | None = None
    """A re-cut that asks for the clusters it has keeps their centres, whatever machine it is on."""


class Fitted(BaseModel):
    model: Model
    warnings: list[Notice]
    unusable: list[UnusableFile] = []


def publish(
    trained: Trained, options: Options, folder: Path, context: Context, open_file: Opener | None
) -> Fitted:
    work, sample, params = trained.workset, trained.sample, options.method_params()
    context.progress("finding peaks", 0)
    cut = _cut(trained, options)
    embedding, features = cut.embedding, sample.columns
    names = [column.name for column in features]
    space = Space(embedding(sample.rows), embedding.splits, sample.device)
    centers = _occupied(cut.centers, space, options.k)
    near = centers.nearest(space.points)
    percentiles, reach = distance_bounds(near.cluster, near.distance)
    low, high = value_bounds(trained.blocks, features)
    score = Scorer(embedding=embedding, centers=centers, reach=reach, low=low, high=high)

    scored: list[pa.RecordBatch] = []
    for block in trained.blocks:
        context.progress("labelling", 0.3 + 0.6 * len(scored) / len(trained.blocks))
        scored.append(score_block(score, features, block))
    labels, distances = (
        np.concatenate([part[name] for part in scored]) for name in ("cluster", "distance")
    )
    by_size = np.argsort(-np.bincount(labels, minlength=centers.k), kind="stable")
    number = np.argsort(by_size).astype(np.int32)
    centers = Centers.of(centers.points, number[centers.owner], centers.splits)
    labels = number[labels]
    row_numbers = _write_labels(trained, scored, number, folder / files.LABELS)[work.sample]

    context.progress("describing", 0.9)
    members = Members.draw(trained.table, trained.blocks, work.order, labels, distances)
    assessment = assess(cut, sample, space, labels[work.sample])
    profile = describe(members, trained.blocks, labels, assessment, cut.scores)
    own = View.of(options.view, centers.k, profile.clusters.influence)
    others = other_views(trained.survey, sample, labels[work.sample], options.view)
    clusters = profile.clusters.model_copy(update={"views": [own, *others]})
    settled = {
        "k": centers.k,
        "device": space.device.type,
        "params": settled_params(params, cut),
    }
    model = Model(
        options=options.model_copy(update=settled | {"table": trained.table.conventions}),
        table=trained.table,
        feature_names=names,
        featurizers=trained.featurizers,
        score=Scorer(
            embedding=embedding, centers=centers, reach=reach[by_size], low=low, high=high
        ),
        percentiles=percentiles[by_size],
        typical=profile.typical_of(names),
        baseline=[
            Bins(**dict(each.distribution)) for each in profile.columns.values() if each.column.used
        ],
        clusters=clusters,
    )
    graph = decision_graph(cut, row_numbers[cut.searched], labels[work.sample[cut.searched]])
    for name, content in {
        files.MODEL: model.to_bytes(),
        files.MAP_POINTS: map_points(space, row_numbers, labels[work.sample]).to_bytes(),
        files.CLUSTERS: clusters.model_dump_json().encode(),
        files.GRAPH: graph.model_dump_json().encode(),
        files.DISTRIBUTIONS: profile.distributions.model_dump_json().encode(),
    }.items():
        (folder / name).write_bytes(content)
    write_previews(members.examples_by_column(), open_file, folder / files.PREVIEWS, context.limits)
    return Fitted(
        model=model,
        warnings=work.warnings + profile.warnings(options.k is not None, embedding.layout),
    )


def _cut(trained: Trained, options: Options) -> Cut:
    survey = trained.survey
    if options.view >= (count := len(survey.views) or 1):
        raise unknown_view(options.view, range(count))
    cut = cut_sample(survey, trained.sample, options.k, options.view, options.method_params())
    if trained.standing:
        return replace(cut, embedding=trained.standing.embedding, centers=trained.standing.centers)
    return cut


def _occupied(centers: Centers, space: Space, k: int | None) -> Centers:
    """Without any cluster that wins no point."""
    winners = np.unique(centers.nearest(space.points).cluster)
    if k and len(winners) < k:
        message = (
            f"k is {k}, but only {len(winners)} kinds of row can be told apart. Choose a smaller k."
        )
        raise PeakmixError("k_too_large", message)
    kept = np.isin(centers.owner, winners)
    return Centers.of(
        centers.points[kept], np.searchsorted(winners, centers.owner[kept]), centers.splits
    )


def _write_labels(
    trained: Trained, scored: list[pa.RecordBatch], number: NDArray[np.int32], path: Path
) -> Indexes:
    """Returns every row's number."""
    identifiers = trained.table.with_role("identifier")
    parts = (
        label_block(
            block, identifiers, part.set_column(0, "cluster", pa.array(number[part["cluster"]]))
        )
        for block, part in zip(trained.blocks, scored, strict=True)
    )
    write_parquet(parts, path)
    return np.concatenate([block[ROW].to_numpy() for block in trained.blocks])
