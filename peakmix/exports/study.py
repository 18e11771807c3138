"""A model, with what can be worked out from its rows: each part once, and only when asked for."""

from functools import cached_property
from typing import TypeVar

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.exports.rules.phrasing import phrased
from peakmix.exports.rules.search import find_rules
from peakmix.fitting.distilling import distil
from peakmix.model.model import Model
from peakmix.model.takeaway import MapPoints, RuleList, StandIn, Takeaway
from peakmix.options import ReportFormat, SqlDialect
from peakmix.profiles.map import lay_out, map_points
from peakmix.results.clusters import Clusters
from peakmix.results.plots import Map
from peakmix.results.rules import Rules
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.score import score_rows
from peakmix.tables.typed import Rows

_Found = TypeVar("_Found")
_QUOTE_ANY_COLUMN = "encoding_assumed", "ambiguous_number", "ambiguous_date"
"""Warnings that a model's file goes without, as they may quote a column that is left out."""


class Study:
    """What is `known` is used as it is, and the rest comes from the `rows`, if there are any."""

    def __init__(
        self, model: Model, known: Takeaway | None = None, rows: Rows | None = None
    ) -> None:
        self.model, self.known, self._rows = model, known or Takeaway(), rows

    @cached_property
    def _stand_in(self) -> StandIn | None:
        if (found := self.model.stand_in or self.known.stand_in) or not self._rows:
            return found
        with serial_blas():
            return None if self.model.modalities else distil(self.model, self._rows)

    @cached_property
    def _rules(self) -> RuleList | None:
        return self.known.rules or (find_rules(self.model, self._rows) if self._rows else None)

    @cached_property
    def _points(self) -> MapPoints | None:
        if self.known.map or not self._rows:
            return self.known.map
        embedding = self.model.learned.score.embedding
        places, labels = np.unique(
            score_rows(self.model.score, self._rows).cluster, return_inverse=True
        )
        numbers = np.arange(len(labels))
        return map_points(
            embedding(self._rows), embedding.splits, numbers, labels, self.model.ids[places]
        )

    def on(self, rows: Rows) -> "Study":
        """With all worked out anew, from other rows."""
        return Study(self.model, Takeaway(warnings=self.known.warnings), rows)

    def takeaway(self) -> Takeaway:
        """With all that the rows can add."""
        return self.known.model_copy(update={"stand_in": self._stand_in, "rules": self._rules})

    def model_file(self) -> bytes:
        """For `peakmix.load`."""
        warnings = [each for each in self.known.warnings if each.code not in _QUOTE_ANY_COLUMN]
        takeaway = self.takeaway().model_copy(update={"warnings": warnings})
        return self.model.discreet().model_copy(update={"takeaway": takeaway}).to_bytes()

    @cached_property
    def clusters(self) -> Clusters:
        """Their profiles."""
        return Clusters.model_validate(self.model.clusters, from_attributes=True)

    def report(
        self, form: ReportFormat, filename: str | None = None, places: Map | None = None
    ) -> bytes:
        """Without the rules or the map, if those cannot be had. `places` is the map, if known."""
        from peakmix.exports.report import Report
        from peakmix.exports.workbook import workbook

        places = (places or self.map) if form == "html" else None
        table, warnings = self.model.table.summary(), self.known.warnings
        report = Report(self.clusters, table, warnings, self.rules, places, filename)
        return report.html().encode() if form == "html" else workbook(report)

    def sql(self, dialect: SqlDialect, table: str) -> str:
        """The query."""
        from peakmix.exports.sql.query import write_query  # SQLGlot takes a while to import

        self.model.check_plain()
        return write_query(self.model, _required(self._stand_in, "scorecard"), dialect, table)

    @property
    def rules(self) -> Rules | None:
        """None if there are no rows to find them on."""
        return phrased(self.model, self._rules) if self._rules else None

    @cached_property
    def map(self) -> Map | None:
        """None if there are no rows to place."""
        return lay_out(self._points) if self._points else None

    def require_rules(self) -> Rules:
        """Or else a refusal."""
        return _required(self.rules, "rules")

    def require_map(self) -> Map:
        """Or else a refusal."""
        return _required(self.map, "map")


def _required(found: _Found | None, what: str) -> _Found:
    if found is None:
        message = (
            f"The model has no {what}, and the rows that it was fitted to are gone. "
            "Load its file, and give that a table like them as `data`."
        )
        raise PeakmixError("needs_rows", message, 409)
    return found
