"""Why a record is in its cluster and not in the runner-up, asked of the model itself."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from peakmix.errors import quoted
from peakmix.model.model import Model
from peakmix.runtime.arrays import Floats
from peakmix.scoring.score import Scores, score_rows
from peakmix.tables.typed import Rows
from peakmix.wording import in_words

_MOST_TRIED, _CHUNK_ROWS = 64, 1024  # each column tried costs one more scoring of the record
_MOST_GIVEN = 5  # a notice of refused credit customarily gives four


def give_reasons(
    model: Model, records: Sequence[Mapping[str, Any]], rows: Rows, scores: Scores
) -> list[list[dict[str, Any]]]:
    """Put the runner-up's typical value into each column in turn, and see the margin fall.

    Text, media and vectors have no typical value, and are taken away instead.
    """
    if model.clusters.k == 1 or not records:
        return [[] for _ in records]
    tried = _columns_to_try(model)
    step = max(1, _CHUNK_ROWS // len(tried))
    parts = (slice(at, at + step) for at in range(0, len(records), step))
    falls = scores.margin[:, None] - np.vstack(
        [
            _margins(model, rows.take(part), scores.cluster[part], scores.runner_up[part], tried)
            for part in parts
        ]
    )
    best = np.argsort(-falls, axis=1)[:, :_MOST_GIVEN]
    scalars, names = model.scalars, list(model.cluster_names.values())

    def reason(record: Mapping[str, Any], other: int, place: int, effect: float) -> dict[str, Any]:
        column, value, theirs = model.features[place].given_as, None, None
        text = f"{column} sets it apart from {quoted(names[other])}"
        if place < len(scalars):
            value, theirs = record.get(column), scalars[place].shown(model.typical[other, place])
            column = scalars[place].name
            own = in_words(scalars[place].shown(scalars[place].value(value)), digits=6)
            usual = in_words(theirs, digits=6)
            text = f"{column} is {own}, against {usual} in {quoted(names[other])}"
        return {
            "column": column, "value": value, "runner_up_value": theirs, "text": text,
            "effect": effect,
        }  # fmt: skip

    return [
        [reason(record, other, tried[at], fall[at]) for at in order if fall[at] > 1e-5]
        for record, other, order, fall in zip(
            records, scores.runner_up.tolist(), best.tolist(), falls.tolist(), strict=True
        )
    ]


def _columns_to_try(model: Model) -> list[int]:
    """All of them, or the most influential of a wide table."""
    if len(model.features) <= _MOST_TRIED:
        return list(range(len(model.features)))
    strongest = {each.column for each in model.clusters.influence[:_MOST_TRIED]}
    return [
        at
        for at, column in enumerate(model.features)
        if column.name in strongest or at >= len(model.scalars)
    ]


def _margins(model: Model, rows: Rows, cluster: Any, runner_up: Any, tried: list[int]) -> Floats:
    source = np.repeat(np.arange(len(cluster)), len(tried))
    changed, scalars = rows.take(source), rows.values.shape[1]
    for at, place in enumerate(tried):
        if place < scalars:
            changed.values[at :: len(tried), place] = model.typical[runner_up, place]
        else:
            changed.vectors[place - scalars][at :: len(tried)] = np.nan
    distances = score_rows(model.score, changed).distances
    every = np.arange(len(source))
    margins = distances[every, runner_up[source]] - distances[every, cluster[source]]
    return np.asarray(margins.reshape(-1, len(tried)))
