"""Everything that a fit learns before k matters. A fit and a re-cut both start from it."""

from dataclasses import replace

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.methods.auto.candidates import MOST_PROPOSED
from peakmix.methods.auto.continuum import compact_cut, compact_scores, compact_space, is_continuum
from peakmix.methods.auto.marginals import blurred, valleys
from peakmix.methods.auto.modalities import media_spaces
from peakmix.methods.auto.picks import Picks
from peakmix.methods.auto.pool import Pool, gather
from peakmix.methods.auto.spaces import fit_inputs, linear_space
from peakmix.methods.auto.structure import Structure, find_structure, untested
from peakmix.methods.base import Sample
from peakmix.methods.survey import DIFFERENT, Grouping, Survey
from peakmix.options import MOST_VIEWS, AutoParams
from peakmix.peaks.levels import Choice, choose_level, cohesion
from peakmix.peaks.mixtures import by_shared_shape
from peakmix.peaks.refine import agreement, renumbered
from peakmix.peaks.regrouping import choose_regrouped
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Indexes, Mask
from peakmix.tables.typed import Rows

_CONCLUSIVE_ROWS = 500  # under these, the null stands on one real table in ten
_NEIGHBORS, _HELD_TOGETHER = 8, 0.9
"""Shapes that touch keep this share of their neighbours. Shreds of a cloud keep fewer."""
_SHARED, _SAME = 0.4, 0.9
"""Of agreement with the networks' own clusters. Under the first, clusters follow what is loud in
one modality alone. Over the second, any further ones are fragments that only one modality sees."""
_ISLANDS = 0.99  # of neighbours kept; what cuts through such clusters is loud in one modality
_MOST_CROSSED = 12  # clusters in the crossing of two groupings, past which none would read it


def survey(sample: Sample, params: AutoParams) -> Survey:
    """Find the groupings of the ordinary rows. Remote groups are added to each when it is cut."""
    remote, sample = sample.remote, sample.ordinary()
    spread, structure = examine(sample)
    if sample.modalities:
        found = _of_media(sample, spread, structure, params)
    elif structure.layout == "none":
        found = _of_one_population(sample, spread, structure, params)
    elif not (found := _of_plain_sight(sample, spread, structure)).views:
        found = _of_pool(sample, gather(sample, spread, structure, params.steps), structure)
    if found.layout != "none":
        found = _with_sides(found, sample, spread, structure)
    return found.model_copy(update={"remote": remote})


def examine(sample: Sample) -> tuple[Rows, Structure]:
    """The sample's rows with rounding undone, and where its groups lie."""
    values = sample.rows.values
    spread = Rows(blurred(values, sample.categorical), sample.rows.vectors)
    if sample.modalities:
        return spread, untested(values)
    stressed = np.array([column.weight > 1 for column in sample.scalars])
    structure = find_structure(values, spread.values, sample.categorical)
    if stressed.any():  # what the user stressed counts, whatever the tests say
        sides = [side for side in structure.sides if not side[stressed].any()]
        lead = structure.lead | stressed
        structure = replace(structure, layout="groups", lead=lead, sides=sides, notable=[])
    return sample.rows if structure.layout == "kinds" else spread, structure


def _direct_space(sample: Sample, spread: Rows, columns: Mask, structure: Structure) -> Embedding:
    """A few columns as they are, with no network."""
    inputs = fit_inputs(replace(sample, rows=spread), structure.facts, "plain")
    return linear_space(inputs, inputs(spread), columns[inputs.owners()])


def _read_directly(sample: Sample, spread: Rows, structure: Structure) -> Survey:
    """The level of their density tree that scores best."""
    space, layout = _direct_space(sample, spread, structure.lead, structure), structure.layout
    choice = choose_level(Space(space(spread), device=sample.device), None, layout == "shapes")
    return Survey(layout=layout, views=[_grouping(space, choice)], scores=choice.scores)


def _grouping(space: Embedding, choice: Choice) -> Grouping:
    return Grouping(space=space, labels=choice.labels.astype(np.int16))


def _of_plain_sight(sample: Sample, spread: Rows, structure: Structure) -> Survey:
    """Kinds of row, the modes of a lone fact, or shapes that neighbours hold together.

    With none of these, it has no views.
    """
    if structure.layout == "groups":
        return _of_modes(sample, spread, structure)
    found = _read_directly(sample, spread, structure)
    if structure.layout == "shapes":
        (view,) = found.views
        if _held(view.labels, Space(view.space(spread))) < _HELD_TOGETHER:
            return Survey()
    return found


def _held(labels: Indexes, space: Space) -> float:
    """The share that the clusters keep together of the neighbours that they could."""
    return cohesion(labels, space.neighbors(int(np.clip(len(labels) // 5, 1, _NEIGHBORS)))[0])[1]


def _of_modes(sample: Sample, spread: Rows, structure: Structure) -> Survey:
    """On a line, scores reward cutting a mode in two, so only a valley may part clusters."""
    numbers = np.flatnonzero(structure.lead & ~sample.categorical)
    if np.ptp(structure.facts[structure.lead]) or not len(numbers):
        return Survey()
    column = sample.rows.values[:, numbers[structure.distinct[numbers].argmax()]]
    known = ~np.isnan(column)
    cuts = valleys(np.sort(column[known]))
    if not 0 < len(cuts) < MOST_PROPOSED:
        return Survey()
    labels = np.where(known, np.searchsorted(cuts, column), -1).astype(np.int16)
    space = _direct_space(sample, spread, structure.lead, structure)
    return Survey(views=[Grouping(space=space, labels=labels)])


def _of_media(sample: Sample, spread: Rows, structure: Structure, params: AutoParams) -> Survey:
    """What the modalities share comes first; then what each shows alone, and finer topics."""
    spaces = media_spaces(replace(sample, rows=spread), structure.facts, params.steps)

    def points(space: Embedding) -> Space:
        return Space(space(spread), device=sample.device)

    space, choice = spaces.shared, choose_regrouped(shared := points(spaces.shared), None)
    if spaces.alone:
        own = choose_level(learned := points(spaces.learned), None)
        alike, k = agreement(choice.labels, own.labels), int(own.labels.max()) + 1
        if alike < _SHARED or (alike <= _SAME and _held(own.labels, learned) >= _ISLANDS):
            space, choice = spaces.learned, own
        elif alike > _SAME and k <= choice.labels.max():
            choice = replace(choice, labels=choose_regrouped(shared, k).labels)
    found = Survey(
        views=[first := _grouping(space, choice)], scores=choice.scores, fine=spaces.fine
    )
    for space, within in [*((each, 0) for each in spaces.alone), (spaces.fine, first.k)]:
        if len(found.views) < MOST_VIEWS:
            view = _grouping(space, choose_regrouped(points(space), None, within))
            found = _with_views(found, [view])
    return found


def _of_one_population(
    sample: Sample, spread: Rows, structure: Structure, params: AutoParams
) -> Survey:
    """One cluster. Where the tests had few rows to go on, splits are offered as other views."""
    one = Grouping(space=compact_space(sample), labels=np.zeros(len(spread.values), np.int16))
    found = Survey(layout="none", views=[one])
    if not structure.learned or len(one.labels) >= _CONCLUSIVE_ROWS:
        return found
    picks = Picks(sample, gather(sample, spread, structure, params.steps))
    return _with_views(found, [picks.grouping(at) for at in picks.views(picks.best())])


def _of_pool(sample: Sample, pool: Pool, structure: Structure) -> Survey:
    """The candidates that the chooser expects to be nearest to the truth."""
    picks = Picks(sample, pool)
    first = picks.best()
    found = Survey(
        learned=pool.spaces.named["learned"],
        views=[picks.grouping(at) for at in picks.views(first)],
        levels=[picks.grouping(picks.best(k), k) for k in picks.scores],
        scores=picks.scores,
    )
    best = pool.candidates[first]
    if not is_continuum(sample, structure, pool.spaces.points[best.space][pool.rows], best.labels):
        return found
    space = compact_space(sample)
    scores = compact_scores(points := space(sample.rows))
    labels = compact_cut(points, max(scores, key=scores.__getitem__), sample.weights)
    compact = Survey(
        layout="continuum",
        views=[Grouping(space=space, labels=labels.astype(np.int16))],
        scores=scores,
    )
    return _with_views(compact, found.views)


def _with_sides(found: Survey, sample: Sample, spread: Rows, structure: Structure) -> Survey:
    """A block of columns that owes nothing to the lead is a view of its own, ahead of others."""
    first, *rest = found.views
    blocks = structure.notable[: MOST_VIEWS - 1]
    sides = [
        _of_side(sample, spread, replace(structure, layout="groups", lead=side)) for side in blocks
    ]
    if len(sides) == 1 and first.k * sides[0].k <= _MOST_CROSSED:
        space = _direct_space(sample, spread, structure.lead | blocks[0], structure)
        known = (first.labels >= 0) & (sides[0].labels >= 0)
        labels = np.full_like(first.labels, -1)
        labels[known] = renumbered((first.labels * sides[0].k + sides[0].labels)[known])
        sides.append(crossed := Grouping(space=space, labels=labels))
        found = found.model_copy(update={"levels": [crossed, *found.levels]})
    return _with_views(found.model_copy(update={"views": [first]}), sides + rest)


def _of_side(sample: Sample, spread: Rows, structure: Structure) -> Grouping:
    if modes := _of_modes(sample, spread, structure).views:
        return modes[0]
    (side,) = _read_directly(sample, spread, structure).views
    # Scaling each column by itself stretches the clusters, which a shared shape allows for.
    (labels,) = by_shared_shape(side.space(spread), [side.labels.astype(np.intp)])
    return Grouping(space=side.space, labels=labels.astype(np.int16))


def _with_views(found: Survey, offered: list[Grouping]) -> Survey:
    views = list(found.views)
    for view in offered:
        if len(views) < MOST_VIEWS and view.k > 1 and all(_differ(view, each) for each in views):
            views.append(view)
    return found.model_copy(update={"views": views})


def _differ(a: Grouping, b: Grouping) -> bool:
    known = (a.labels >= 0) & (b.labels >= 0)
    return agreement(a.labels[known].astype(np.intp), b.labels[known].astype(np.intp)) < DIFFERENT
