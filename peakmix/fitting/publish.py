"""From a survey to a model and its files: centre, label, describe, write."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice
from peakmix.fitting import files
from peakmix.fitting.centering import Centered, center
from peakmix.fitting.labelling import Labelled, label_rows
from peakmix.fitting.previews import write_previews
from peakmix.fitting.trained import Trained
from peakmix.media.files import Opener
from peakmix.methods.registry import method_of
from peakmix.model.description import Description
from peakmix.model.model import Baseline, Model
from peakmix.options import Options
from peakmix.profiles.describe import Profile, describe
from peakmix.profiles.members import Members
from peakmix.profiles.plots import decision_graph, map_points
from peakmix.profiles.quality import assess
from peakmix.profiles.views import other_views
from peakmix.results.clusters import Clusters, View
from peakmix.results.table import UnusableFile
from peakmix.runtime.context import Context


@dataclass(frozen=True)
class Fitted:
    """What a fit or a re-cut gives, beside the files in its folder."""

    model: Model
    options: Options
    """With what each automatic choice became."""
    clusters: Clusters
    warnings: list[Notice]
    unusable: list[UnusableFile] = field(default_factory=list)


def publish(
    trained: Trained, options: Options, folder: Path, context: Context, open_file: Opener | None
) -> Fitted:
    """`open_file` gives the media from which the examples' previews are made."""
    context.progress("finding peaks", 0)
    centered = center(trained, options)
    labelled = label_rows(trained, centered, folder / files.LABELS, context.within(0.3, 0.9))
    context.progress("describing", 0.9)
    members = Members.draw(
        trained.table, trained.blocks, trained.workset.order, labelled.labels, labelled.distances
    )
    profile = _profile(trained, centered, labelled, members, options.view)
    model = _model(trained, labelled, profile, settled := _settled(trained, centered, options))
    (folder / files.MODEL).write_bytes(model.to_bytes())
    _write_results(trained, centered, labelled, profile, folder)
    write_previews(members, open_file, folder / files.PREVIEWS, context.limits)
    warnings = profile.warnings(options.k is not None, centered.cut.embedding.layout)
    return Fitted(model, settled, profile.clusters, trained.workset.warnings + warnings)


def _profile(
    trained: Trained, centered: Centered, labelled: Labelled, members: Members, view: int
) -> Profile:
    of_sample = labelled.labels[trained.workset.sample]
    assessment = assess(centered.cut, trained.sample, centered.space, of_sample)
    profile = describe(members, assessment, centered.cut.scores)
    own = View.of(view, members.k, profile.clusters.influence)
    profile.clusters.views = [own, *other_views(trained.survey, trained.sample, of_sample, view)]
    return profile


def _settled(trained: Trained, centered: Centered, options: Options) -> Options:
    chosen = {
        "k": centered.scorer.centers.k,
        "device": centered.space.device.type,
        "params": method_of(options).params.model_dump() | centered.cut.settled,
        "table": trained.table.conventions,
    }
    return options.model_copy(update=chosen)


def _model(trained: Trained, labelled: Labelled, profile: Profile, options: Options) -> Model:
    typical = [profile.columns[column.name].typical for column in trained.sample.scalars]
    fitted = scalars_of(trained.table.with_role("feature"))
    return Model(
        options=options.model_dump(),
        table=trained.table,
        feature_names=[column.name for column in trained.sample.columns],
        featurizers=dict(trained.featurizers),
        score=labelled.scorer,
        percentiles=labelled.percentiles,
        typical=np.array(typical).reshape(-1, profile.clusters.k).T,
        baseline=[Baseline(**dict(profile.columns[each.name].distribution)) for each in fitted],
        outlier_share=labelled.outlier_share,
        blank_rows=labelled.blank_rows,
        clusters=Description.model_validate(profile.clusters),
    )


def _write_results(
    trained: Trained, centered: Centered, labelled: Labelled, profile: Profile, folder: Path
) -> None:
    sample, searched = trained.workset.sample, centered.cut.searched
    rows, labels = labelled.row_numbers[sample], labelled.labels[sample]
    (folder / files.MAP_POINTS).write_bytes(map_points(centered.space, rows, labels).to_bytes())
    for name, result in {
        files.CLUSTERS: profile.clusters,
        files.GRAPH: decision_graph(centered.cut, rows[searched], labels[searched]),
        files.DISTRIBUTIONS: profile.distributions,
    }.items():
        (folder / name).write_bytes(result.model_dump_json().encode())
