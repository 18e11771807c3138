"""From a survey to a model and its files: centre, label, describe, write."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice
from peakmix.fitting import files
from peakmix.fitting.centering import Centered, center
from peakmix.fitting.guiding import blind_labels
from peakmix.fitting.heritage import heritage
from peakmix.fitting.labelling import Labelled, label_rows
from peakmix.fitting.previews import write_previews
from peakmix.fitting.succession import comparison, next_id, placed_by, probes
from peakmix.fitting.trained import Trained
from peakmix.media.files import Opener
from peakmix.methods.registry import method_of
from peakmix.model.description import Description
from peakmix.model.model import Baseline, Model
from peakmix.options import Options
from peakmix.peaks.refine import means_of
from peakmix.profiles.describe import Profile, describe
from peakmix.profiles.map import map_points
from peakmix.profiles.members import Members
from peakmix.profiles.plots import decision_graph
from peakmix.profiles.quality import assess
from peakmix.profiles.rates import with_rates
from peakmix.profiles.views import other_views
from peakmix.results.clusters import Clusters, View
from peakmix.results.comparison import Comparison
from peakmix.results.table import TableSummary, UnusableFile
from peakmix.runtime.context import Context
from peakmix.scoring.labels import finished, write_parquet
from peakmix.scoring.probability import odds_for, odds_of
from peakmix.tables.sample import rows_at
from peakmix.tables.typed import whole_column
from peakmix.wording import count, counted, percent


@dataclass(frozen=True)
class Fitted:
    """What a fit or a re-cut gives, beside the files in its folder."""

    model: Model
    options: Options
    """With what each automatic choice became."""
    table: TableSummary
    """The model's, and the sample of the file's letters, which the model does not keep."""
    clusters: Clusters
    warnings: list[Notice]
    unusable: list[UnusableFile] = field(default_factory=list)


def publish(
    trained: Trained,
    options: Options,
    folder: Path,
    context: Context,
    open_file: Opener | None,
    centered: Centered | None = None,
) -> Fitted:
    """`open_file` gives the media from which the examples' previews are made."""
    context.progress("finding peaks", 0)
    centered = centered or center(trained, options)
    labelled = label_rows(trained, centered, context.within(0.3, 0.9))
    context.progress("describing", 0.9)
    members = Members.draw(
        trained.table,
        trained.blocks,
        trained.workset.order,
        labelled.labels,
        labelled.distances,
        trained.weights,
    )
    profile = _profile(trained, centered, labelled, members, options)
    settled = _settled(trained, centered, options)
    model = _model(trained, centered, labelled, profile, settled).discreet()
    (folder / files.MODEL).write_bytes(model.to_bytes())
    parts = (finished(part, model.ids, odds_of(model)) for part in labelled.parts)
    write_parquet(parts, folder / files.LABELS)
    _write_results(trained, centered, labelled, profile, folder)
    write_previews(members, open_file, folder / files.PREVIEWS, context.limits)
    asked = options.k is not None or (trained.earlier is not None and members.k > 1)
    warnings = profile.warnings(asked, centered.cut.embedding.layout, options.min_share)
    if centered.simplified and (changes := profile.clusters.comparison):
        warnings.append(_moved(changes))
    table = model.table.summary().model_copy(
        update={"encoding_sample": trained.table.encoding_sample}
    )
    return Fitted(model, settled, table, profile.clusters, trained.workset.warnings + warnings)


def _moved(changes: Comparison) -> Notice:
    message = (
        f"Simplifying moved {count(changes.moved)} of {counted(changes.rows, 'row')} "
        f"({percent(1 - changes.kept)}) to another cluster."
    )
    return Notice(code="rows_moved", message=message)


def _profile(
    trained: Trained, centered: Centered, labelled: Labelled, members: Members, options: Options
) -> Profile:
    sample, earlier, view = trained.sample, trained.earlier, options.view
    of_sample = labelled.labels[trained.workset.sample]
    assessment = assess(centered.cut, sample, centered.space, of_sample)
    ids, handed = labelled.ids.tolist(), heritage(trained, labelled)
    profile = describe(members, assessment, centered.cut.scores, ids, handed.names)
    for each in profile.clusters.clusters:
        each.mark, each.renamed = handed.marks[each.id], each.id in handed.renamed
    judge = centered.simplified.judge if centered.simplified else labelled.scorer
    blind = blind_labels(trained, judge) if options.guide else None
    clusters = with_rates(profile.clusters, members, blind)
    own = View.of(view, members.k, clusters.influence)
    clusters.views = [own, *other_views(trained.survey, sample, of_sample, view)]
    clusters.comparison = (
        _comparison(earlier, trained, centered, labelled, clusters) if earlier else None
    )
    return replace(profile, clusters=clusters)


def _comparison(
    earlier: Model, trained: Trained, centered: Centered, labelled: Labelled, clusters: Clusters
) -> Comparison | None:
    """Of every row after simplifying, and of a sample after a refit."""
    after = labelled.ids[labelled.labels]
    if centered.simplified:
        earlier, before = centered.simplified.source, centered.simplified.before
    else:
        chosen, columns = probes(trained.workset), trained.sample.columns
        rows = rows_at(trained.blocks, chosen, columns)
        if (places := placed_by(earlier, rows, columns, trained.featurizers)) is None:
            return None
        before, after = earlier.ids[places], after[chosen]
    old, new = earlier.cluster_names, clusters.names
    return comparison(before, after, old, new, {n: n for n in old.keys() & new.keys()})


def _settled(trained: Trained, centered: Centered, options: Options) -> Options:
    chosen = {
        "k": options.k or centered.scorer.centers.k,
        "device": centered.space.device.type,
        "params": method_of(options).params.model_dump() | centered.cut.settled,
        "table": trained.table.conventions,
    }
    return options.model_copy(update=chosen)


def _model(
    trained: Trained, centered: Centered, labelled: Labelled, profile: Profile, options: Options
) -> Model:
    typical = [profile.columns[column.name].typical for column in trained.sample.scalars]
    description = Description.model_validate(profile.clusters)
    odds, simplified = odds_for(description, labelled.scorer.embedding.layout), centered.simplified
    odds[:, -1] += simplified.steeper if simplified else 0
    return Model(
        options=options.model_dump(),
        table=trained.table,
        feature_names=[column.name for column in trained.sample.columns],
        featurizers=dict(trained.featurizers),
        score=labelled.scorer,
        percentiles=labelled.percentiles,
        typical=np.array(typical).reshape(-1, profile.clusters.k).T,
        baseline=_baseline(trained, profile),
        outlier_share=labelled.outlier_share,
        blank_rows=labelled.blank_rows,
        clusters=description,
        means=means_of(labelled.labels[trained.workset.sample], centered.space.points),
        odds=odds,
        origin=simplified and simplified.source.learned,
        next_id=max(next_id(trained.earlier), int(labelled.ids[-1]) + 1),
    )


def _baseline(trained: Trained, profile: Profile) -> list[Baseline]:
    """Drift compares rows with rows, so weights play no part in it."""
    baseline = []
    for column in scalars_of(trained.table.with_role("feature")):
        bins = Baseline(**dict(profile.columns[column.name].distribution))
        if trained.weights is not None:
            counts = np.bincount(
                bins.of(whole_column(trained.blocks, column.name)), None, len(bins.bins)
            )
            bins = bins.model_copy(update={"overall": (counts / counts.sum()).tolist()})
        baseline.append(bins)
    return baseline


def _write_results(
    trained: Trained, centered: Centered, labelled: Labelled, profile: Profile, folder: Path
) -> None:
    sample, searched, ids = trained.workset.sample, centered.cut.searched, labelled.ids
    rows, labels = labelled.row_numbers[sample], labelled.labels[sample]
    points = map_points(centered.space.points, centered.space.splits, rows, labels, ids)
    (folder / files.MAP_POINTS).write_bytes(points.to_bytes())
    for name, result in {
        files.CLUSTERS: profile.clusters,
        files.GRAPH: decision_graph(centered.cut, rows[searched], ids[labels[searched]]),
        files.DISTRIBUTIONS: profile.distributions,
    }.items():
        (folder / name).write_bytes(result.model_dump_json(exclude_computed_fields=True).encode())
