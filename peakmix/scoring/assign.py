"""Score records given as mappings from column names to values.

They go through the same column classes and the same scoring function as a table's blocks, but
never become Arrow arrays, which would take a single record several times as long.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from peakmix.columns.base.column import Column
from peakmix.columns.categorical import UNSEEN
from peakmix.errors import listed, quoted
from peakmix.formats.source import flattened, matching_names
from peakmix.model.description import StoredCluster
from peakmix.model.model import Model
from peakmix.results.outcomes import Outcome
from peakmix.runtime.arrays import Floats, Mask, Values
from peakmix.runtime.context import Context
from peakmix.runtime.threads import in_parallel
from peakmix.scoring.labels import NO_VALUES
from peakmix.scoring.probability import lead_of, odds_of, probability
from peakmix.scoring.reasons import give_reasons
from peakmix.scoring.score import Scores, score_rows
from peakmix.tables.embedder import Embedder
from peakmix.tables.typed import Rows

Record = Mapping[str, Any]
Answer = dict[str, Any]
"""An `Assignment` or a `Refusal`, as plain data: this is the hot path."""
_OWN = (
    "probability",
    "distance",
    "percentile",
    "runner_up",
    "margin",
    "outlier",
    "warnings",
    "identifiers",
)
_FOR_THREADS = 10**8  # products in the networks: a few milliseconds, under which threads lose
_TAKES_ROWS = " A record is one key's figures. To have lines rolled up, send them as a batch."


class Assigner:
    """A model made ready for many calls."""

    def __init__(self, model: Model, context: Context) -> None:
        self.model, self._context = model, context
        self._scalar_names = [column.given_as for column in model.scalars]
        self._needed, branches = model.needed, model.score.embedding.branches
        self._weights = sum(weight.size for each in branches for weight, _ in each.layers)
        self._identifiers = [column.name for column in model.identifiers]
        self._blanks: list[Answer] = [
            {"cluster": cluster.id, "name": cluster.name}
            | ({"outcome": _answered(cluster)} if cluster.outcome else {})
            | dict.fromkeys(_OWN)
            for cluster in model.clusters.clusters
        ]
        self._ids, self._odds = list(model.cluster_names), odds_of(model)
        self._percentiles = model.percentiles[:, 1:].tolist()
        self._unseen = np.array([np.nan if each.continuous else UNSEEN for each in model.scalars])

    @cached_property
    def size(self) -> int:
        """Roughly its bytes in memory."""
        return self.model.size

    def __call__(self, records: Sequence[Any], explain: bool = False) -> list[Answer]:
        """An answer for each record. One that cannot be scored spoils no other."""
        notes = _Notes()
        records = [
            record
            if type(record) is dict and record.keys() >= self._needed
            else self._mended(at, record, notes)
            for at, record in enumerate(records)
        ]
        rows = Rows(self._values(records), self._vectors(records, notes))
        large = len(records) * self._weights > _FOR_THREADS
        scores = score_rows(self.model.score, rows, in_parallel if large else map)
        self._note_cells(records, rows, scores, notes)
        answers = self._answers(records, scores)
        for at, warnings in notes.warnings.items():
            answers[at]["warnings"] = warnings
        if explain:
            for answer, reasons in zip(
                answers, give_reasons(self.model, records, rows, scores), strict=True
            ):
                answer["runner_up_name"] = self.model.cluster_names.get(answer["runner_up"])
                answer["reasons"] = reasons
        for at, error in notes.errors.items():
            answers[at] = {"error": error, "identifiers": answers[at]["identifiers"]}
        return answers

    def _mended(self, at: int, record: Any, notes: "_Notes") -> Record:
        """Check a record that lacks a column, which may only be nested, or be spelt otherwise."""
        if not isinstance(record, Mapping):
            notes.refuse(at, "invalid_record", "A record must be an object: {column: value}.")
            return {}
        cleaned = {str(name): value for name, value in flattened(record).items()}
        known = matching_names(cleaned, self.model.given_names)
        cleaned = {**record, **{known.get(name, name): value for name, value in cleaned.items()}}
        absent = [quoted(name) for name in sorted(self._needed - cleaned.keys())]
        if len(absent) == len(self._needed):
            notes.refuse(
                at,
                "no_known_columns",
                f"The record has none of the model's columns: {listed(absent)}."
                + _TAKES_ROWS * bool(self.model.table.roll_up),
            )
        elif absent:
            notes.warn(
                at,
                "missing_column",
                f"The record lacks {listed(absent, most=50)}; taken as missing.",
            )
        return cleaned

    def _values(self, records: Sequence[Record]) -> Values:
        scalars = self.model.scalars
        values = np.empty((len(records), len(scalars)), order="F")
        if len(records) == 1:
            values[0] = [column.value(records[0].get(column.given_as)) for column in scalars]
            return values
        for place, cells in enumerate(_by_column(records, self._scalar_names)):
            values[:, place] = scalars[place].parse_objects(cells)
        return values

    def _vectors(self, records: Sequence[Record], notes: "_Notes") -> list[Floats]:
        if not (columns := self.model.modalities):
            return []
        count, featurizers = len(records), self.model.featurizers
        embedder = Embedder(featurizers, None, count, self._context, "cpu", count * len(columns))
        embed = partial(embedder, range(count))
        vectors = [c.parse_objects([r.get(c.given_as) for r in records], embed) for c in columns]
        for file in embedder.unusable:
            message = f"Column {quoted(file.column)} cannot be used: {file.reason}."
            notes.refuse(file.row, "unusable_file", message)
        return vectors

    def _note_cells(
        self, records: Sequence[Record], rows: Rows, scores: Scores, notes: "_Notes"
    ) -> None:
        def cells(mask: Mask) -> Iterator[tuple[int, Column, Any, str]]:
            for at, place in zip(*mask.nonzero(), strict=True) if mask.any() else ():
                column = self.model.features[place]
                cell = records[at].get(column.given_as)
                yield at, column, cell, f"Column {quoted(column.given_as)} holds {quoted(cell)}"

        for at, column, _, holds in cells(scores.unreadable):
            notes.refuse(at, "invalid_value", f"{holds}, which is not {column.expected}.")
        for at in scores.blank.nonzero()[0].tolist():
            notes.refuse(at, "no_values", NO_VALUES)
        for at, column, cell, holds in cells(rows.values == self._unseen):
            if type(cell) in (list, dict):
                notes.refuse(at, "invalid_value", f"{holds}, which is not {column.expected}.")
            notes.warn(at, "unseen_category", f"{holds}, which the training file {column.lacked}.")
        for at, _, _, holds in cells(scores.beyond):
            notes.warn(at, "beyond_range", f"{holds}, far outside the range of the training file.")

    def _answers(self, records: Sequence[Record], scores: Scores) -> list[Answer]:
        """Copies of the clusters' blanks, filled in. That is faster than building each."""
        alone, names, answers = len(self._blanks) == 1, self._identifiers, []
        chances = probability(self._odds, scores.cluster, lead_of(scores.distance, scores.margin))
        columns = (part.tolist() for part in (*scores[:5], chances))
        for record, cluster, distance, runner_up, margin, outlier, sure in zip(
            records, *columns, strict=True
        ):
            answers.append(answer := self._blanks[cluster].copy())
            answer["probability"], answer["distance"], answer["outlier"] = sure, distance, outlier
            answer["percentile"] = bisect_left(self._percentiles[cluster], distance)
            if not alone:
                answer["runner_up"], answer["margin"] = self._ids[runner_up], margin
            answer["warnings"] = []
            answer["identifiers"] = {n: record[n] for n in names if n in record} if names else {}
        return answers


def _by_column(records: Sequence[Record], names: list[str]) -> Iterator[Sequence[Any]]:
    """In one pass over the records, which is far kinder to the cache than one for each column."""
    if len(names) > 1:
        with suppress(KeyError):
            return zip(*map(itemgetter(*names), records), strict=True)
    return zip(*(map(record.get, names) for record in records), strict=True)


def _answered(cluster: StoredCluster) -> dict[str, Any]:
    return Outcome.model_validate(cluster.outcome, from_attributes=True).model_dump()


class _Notes:
    """Warnings and errors, by the position of their record."""

    def __init__(self) -> None:
        self.warnings: dict[int, list[dict[str, str]]] = defaultdict(list)
        self.errors: dict[int, dict[str, str]] = {}

    def warn(self, at: int, code: str, message: str) -> None:
        if (warning := {"code": code, "message": message}) not in self.warnings[at]:
            self.warnings[at].append(warning)

    def refuse(self, at: int, code: str, message: str) -> None:
        self.errors.setdefault(at, {"code": code, "message": message})
