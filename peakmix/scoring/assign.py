"""Score records given as mappings from column names to values."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmix.errors import listed, quoted
from peakmix.formats.cells import spell
from peakmix.formats.source import clean_name
from peakmix.media.columns import as_item, read_cell
from peakmix.model.model import Model, Scores
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.threads import in_parallel
from peakmix.scoring.reasons import give_reasons
from peakmix.tables.parser import UNREADABLE, expected
from peakmix.tables.schema import Column
from peakmix.tables.typed import LARGEST_COMPONENT, Rows

Record = Mapping[str, Any]
Answer = dict[str, Any]
"""A `results.Assignment` or a `results.Refusal`, as plain data: this is the hot path."""
_MEDIA_BATCH = 192


class Assigner:
    def __init__(self, model: Model, context: Context) -> None:
        self.model, self._context = model, context
        self._scalars = [parser.column for parser in model.parsers]
        self._scalar_names = [column.name for column in self._scalars]
        self._others = [column for column in model.features if not column.is_scalar]
        self._needed = {column.given_as for column in model.features}
        self._identifiers = [column.name for column in model.identifiers]
        self._extras = [
            {"name": cluster.name}
            | ({"outcome": cluster.outcome.model_dump()} if cluster.outcome else {})
            for cluster in model.clusters.clusters
        ]
        self._percentiles = model.percentiles[:, 1:].tolist()
        self._floor = np.array([0 if column.levels else -math.inf for column in self._scalars])

    @cached_property
    def size(self) -> int:
        return self.model.size

    def __call__(self, records: Sequence[Any], explain: bool = False) -> list[Answer]:
        notes = _Notes()
        records = [
            record
            if type(record) is dict and record.keys() >= self._needed
            else self._mended(at, record, notes)
            for at, record in enumerate(records)
        ]
        rows = Rows(
            self._values(records, notes), [self._vectors(c, records, notes) for c in self._others]
        )
        scores = self.model.score(rows, in_parallel)
        answers = self._answers(records, scores)
        for at, place in zip(*scores.beyond.nonzero(), strict=True):
            cell = _cell(self._scalars[place], records[at])
            notes.warn(at, "beyond_range", f"{cell}, far outside the range of the training file.")
        for at, warnings in notes.warnings.items():
            answers[at]["warnings"] = warnings
        if explain:
            for answer, reasons in zip(
                answers, give_reasons(self.model, records, rows, scores), strict=True
            ):
                answer["reasons"] = reasons
        for at, error in notes.errors.items():
            answers[at] = {"error": error, "identifiers": answers[at]["identifiers"]}
        return answers

    def _mended(self, at: int, record: Any, notes: "_Notes") -> Record:
        """Check a record that lacks a column, whose name may only be spaced otherwise."""
        if not isinstance(record, Mapping):
            notes.refuse(at, "invalid_record", "A record must be an object: {column: value}.")
            return {}
        cleaned = {clean_name(str(name)): value for name, value in record.items()}
        absent = [quoted(name) for name in sorted(self._needed - cleaned.keys())]
        if len(absent) == len(self._needed):
            notes.refuse(
                at,
                "no_known_columns",
                f"The record has none of the model's columns: {listed(absent)}.",
            )
        elif absent:
            notes.warn(
                at,
                "missing_column",
                f"The record lacks {listed(absent, most=50)}; taken as missing.",
            )
        return cleaned

    def _values(self, records: Sequence[Record], notes: "_Notes") -> NDArray[np.float64]:
        parsers = self.model.parsers
        values = np.empty((len(records), len(parsers)), order="F")
        if len(records) == 1:
            values[0] = [parser.value(records[0].get(parser.name)) for parser in parsers]
        else:
            # One pass over the records is far kinder to the cache than one for each column.
            cells: list[Any] = []
            for record in records:
                cells += map(record.get, self._scalar_names)
            for place, parser in enumerate(parsers):
                values[:, place] = parser.of_objects(cells[place :: len(parsers)])
        for at, place in zip(
            *((values < self._floor) | (values == UNREADABLE)).nonzero(), strict=True
        ):
            column = self._scalars[place]
            cell = _cell(column, records[at])
            if values[at, place] == UNREADABLE:
                notes.refuse(at, "invalid_value", f"{cell}, which is not {expected(column)}.")
                values[at, place] = math.nan
            else:
                had = "had rarely or never" if column.rare_levels else "never had"
                notes.warn(at, "unseen_category", f"{cell}, which the training file {had}.")
        return values

    def _vectors(self, column: Column, records: Sequence[Record], notes: "_Notes") -> Floats:
        cells = [record.get(column.given_as) for record in records]
        if column.type == "vector":
            return _given_vectors(column, cells, notes)
        featurizer, parts = self.model.featurizers[column.name], []
        items = [
            as_item(featurizer, spell(cell).strip(), partial(read_cell, None)) for cell in cells
        ]
        for start in range(0, len(items) or 1, _MEDIA_BATCH):
            vectors, faults = featurizer(items[start : start + _MEDIA_BATCH], self._context)
            parts.append(vectors)
            for at, reason in faults.items():
                notes.refuse(
                    start + at,
                    "unusable_file",
                    f"Column {quoted(column.given_as)} cannot be used: {reason}.",
                )
        return np.vstack(parts)

    def _answers(self, records: Sequence[Record], scores: Scores) -> list[Answer]:
        alone, names = len(self._extras) == 1, self._identifiers
        columns = (part.tolist() for part in scores[:5])
        return [
            {
                "cluster": cluster,
                **self._extras[cluster],
                "distance": distance,
                "percentile": bisect_left(self._percentiles[cluster], distance),
                "runner_up": None if alone else runner_up,
                "margin": None if alone else margin,
                "outlier": outlier,
                "warnings": [],
                "identifiers": {name: record[name] for name in names if name in record}
                if names
                else {},
            }
            for record, cluster, distance, runner_up, margin, outlier in zip(
                records, *columns, strict=True
            )
        ]


class _Notes:
    """Warnings and errors, by the position of their record."""

    def __init__(self) -> None:
        self.warnings: dict[int, list[dict[str, str]]] = defaultdict(list)
        self.errors: dict[int, dict[str, str]] = {}

    def warn(self, at: int, code: str, message: str) -> None:
        self.warnings[at].append({"code": code, "message": message})

    def refuse(self, at: int, code: str, message: str) -> None:
        self.errors.setdefault(at, {"code": code, "message": message})


def _cell(column: Column, record: Record) -> str:
    return f"Column {quoted(column.name)} holds {quoted(record.get(column.name))}"


def _given_vectors(column: Column, cells: list[Any], notes: _Notes) -> Floats:
    vectors = np.full((len(cells), column.width or 0), np.nan, np.float32)
    for at, cell in enumerate(cells):
        try:
            if cell is not None and len(cell):
                vector = np.array(cell, np.float64).reshape(vectors.shape[1])
                if (np.abs(vector) < LARGEST_COMPONENT).all():
                    vectors[at] = vector
        except (TypeError, ValueError, OverflowError):
            notes.refuse(
                at, "invalid_value", f"Column {quoted(column.name)} is not {expected(column)}."
            )
    return vectors
