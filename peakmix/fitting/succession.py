"""How one model's clusters map to another's."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy  # its parts load on first use

from peakmix.columns.base.column import UNREADABLE, Column
from peakmix.columns.base.modality import modalities_of
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.fitting.files import BLOCKS, WORKSET
from peakmix.fitting.workset import Workset
from peakmix.media.featurizer import Featurizer
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.peaks.refine import overlaps
from peakmix.results.comparison import Comparison, Move, Named
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.scoring.score import score_rows
from peakmix.tables.reading import Precedent
from peakmix.tables.sample import evenly, rows_at
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

_PROBES = 4000  # rows; a share is then right to a few hundredths
Names = Mapping[int, str]


def precedent_of(earlier: Model, options: Options) -> Precedent:
    """What a refit's reading takes over."""
    same = options.features == earlier.options["features"]
    return Precedent(earlier.table, earlier.featurizers if same else {})


def next_id(earlier: Model | None) -> int:
    """The id of a cluster that has gone is never used again."""
    return max(earlier.next_id, int(earlier.ids[-1]) + 1) if earlier else 0


def heirs(before: Indexes, after: Indexes) -> dict[int, int]:
    """The cluster that continues each old one: one to one, and with half the rows of either."""
    both = overlaps(before, after)
    enough = 2 * both >= np.minimum.outer(both.sum(axis=1), both.sum(axis=0))
    matched = scipy.optimize.linear_sum_assignment(both * enough, maximize=True)
    pairs = np.transpose(matched).tolist()
    return {old: new for old, new in pairs if both[old, new] and enough[old, new]}


def comparison(
    before: Indexes,
    after: Indexes,
    old: Names,
    new: Names,
    continued: Mapping[int, int] | None = None,
) -> Comparison:
    """From the ids that the same rows get. Unless it is known which ids are `continued` by which,
    the rows decide."""
    continued = heirs(before, after) if continued is None else continued
    both = overlaps(before, after)
    moves = [
        Move(old=a, new=b, share=both[a, b] / both[a].sum()) for a, b in np.argwhere(both).tolist()
    ]
    return Comparison(
        rows=len(before),
        kept=float((before == after).mean()),
        moves=sorted(moves, key=lambda move: (move.old, -move.share)),
        appeared=_others(new, continued.values()),
        gone=_others(old, continued),
    )


def _others(names: Names, paired: Collection[int]) -> list[Named]:
    return [Named(id=number, name=name) for number, name in names.items() if number not in paired]


def probes(workset: Workset) -> Indexes:
    """The rows on which models are compared."""
    return evenly(workset.sample, _PROBES)


def compare_stored(old: Model, new: Model, owner: Model, folder: Path) -> Comparison | None:
    """On a sample of the rows of the `owner`, one of the two, whose working set is in `folder`.

    Where that has passed its retention time, each cluster's typical record stands in for its rows.
    None if the two share no column.
    """
    if (folder / WORKSET).exists():
        chosen = probes(Workset.from_bytes((folder / WORKSET).read_bytes()))
        rows = rows_at(Spool(folder / BLOCKS), chosen, owner.features)
        own = score_rows(owner.score, rows).cluster
    else:
        rows, own = (
            Rows(owner.typical, _absent(owner, owner.clusters.k)),
            np.arange(owner.clusters.k),
        )
    other = placed_by(new if owner is old else old, rows, owner.features, owner.featurizers)
    if other is None:
        return None
    before, after = (own, other) if owner is old else (other, own)
    return comparison(old.ids[before], new.ids[after], old.cluster_names, new.cluster_names)


def placed_by(
    model: Model, rows: Rows, columns: Sequence[Column], featurizers: Mapping[str, Featurizer]
) -> Indexes | None:
    """The place of each row's cluster, for rows that were typed for another model."""
    read = carried(model, rows, columns, featurizers)
    return read and score_rows(model.score, read).cluster


def carried(
    model: Model, rows: Rows, columns: Sequence[Column], featurizers: Mapping[str, Featurizer]
) -> Rows | None:
    """Rows of these `columns` as the model reads them, or None if it can read none of them."""
    values = carried_values(model.scalars, rows.values, scalars_of(columns))
    given = {c.name: own for c, own in zip(modalities_of(columns), rows.vectors, strict=True)}
    vectors = _absent(model, len(values))
    for at, column in enumerate(model.modalities):
        makers = [each.get(column.name) for each in (featurizers, model.featurizers)]
        alike = len({each and each.fingerprint() for each in makers}) == 1
        if alike and column.name in given and given[column.name].shape == vectors[at].shape:
            vectors[at] = given[column.name]
    return (
        None if all(np.isnan(part).all() for part in (values, *vectors)) else Rows(values, vectors)
    )


def carried_values(wanted: Sequence[Scalar], values: Values, columns: Sequence[Scalar]) -> Values:
    """The `values` of some `columns`, as the `wanted` ones of the same names would read them."""
    read = np.full((len(values), len(wanted)), np.nan)
    given = {column.name: (column, own) for column, own in zip(columns, values.T, strict=True)}
    for place, column in enumerate(wanted):
        if column.name in given:
            read[:, place] = column.carried(*given[column.name])
    return np.where(read == UNREADABLE, np.nan, read)


def _absent(model: Model, rows: int) -> list[Floats]:
    return [np.full((rows, len(r.mean)), np.nan) for r in model.score.embedding.inputs.reducers]
