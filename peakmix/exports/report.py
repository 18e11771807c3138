"""A result as one HTML file, and its parts for a notebook."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from peakmix import wording
from peakmix.errors import Notice, PeakmixError
from peakmix.exports import pictures, sheets
from peakmix.exports.policy import POLICY
from peakmix.results.clusters import Clusters
from peakmix.results.plots import Map
from peakmix.results.rules import Rules
from peakmix.results.table import TableSummary


@dataclass(frozen=True)
class Report:
    """All that a report tells."""

    clusters: Clusters
    table: TableSummary
    warnings: list[Notice]
    rules: Rules | None
    map: Map | None
    filename: str | None = None

    @property
    def title(self) -> str:
        """As the page has it."""
        found = wording.counted(self.clusters.k, "cluster")
        return f"{found} in {self.filename}" if self.filename else found

    @property
    def reading(self) -> str:
        """What was read, in a sentence or two."""
        table, lines = self.table, self.table.lines
        used = sum(column.used for column in table.columns)
        rows, columns = (
            wording.counted(table.rows, "row"),
            wording.counted(len(table.columns), "column"),
        )
        said = f"{rows}, clustered on {wording.count(used)} of {columns}."
        if not lines:
            return said
        day = f" Recency and tenure count to {lines.as_of}." if lines.as_of else ""
        return f"{wording.counted(lines.count, 'line')} were rolled up into {said}{day}"

    @property
    def columns(self) -> list[sheets.Sheet]:
        """How they were read; with `group_by`, those of the lines too."""
        own, lines = (
            sheets.columns_sheet("Columns", self.table.columns, self.clusters),
            self.table.lines,
        )
        return (
            [own, sheets.columns_sheet("Columns of the lines", lines.columns, None)]
            if lines
            else [own]
        )

    def html(self) -> str:
        """One file, that loads nothing."""
        return _templates().get_template("report.html").render(report=self, policy=POLICY)


@dataclass(frozen=True)
class Picture:
    """A notebook shows it. `markup` is its SVG, or the HTML of a table."""

    markup: str

    @classmethod
    def of(cls, part: str, *arguments: Any) -> "Picture":
        """One of the parts of a report."""
        return cls(
            str(getattr(_templates().get_template("parts.html").module, part)(*arguments)).strip()
        )

    def _repr_html_(self) -> str:
        return self.markup

    def __repr__(self) -> str:
        return "<Picture: show it in a notebook, or save it>"

    def save(self, path: str | Path) -> None:
        """As .html; or as .svg, unless it is a table."""
        svg = self.markup.startswith("<svg")
        if (suffix := Path(path).suffix.lower()) not in (".html", *[".svg"] * svg):
            message = f"Give a path that ends in {'.svg or ' * svg}.html."
            raise PeakmixError("invalid_request", message)
        opening = '<!doctype html><meta charset="utf-8">\n' * (suffix == ".html")
        Path(path).write_text(opening + self.markup, "utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("peakmix.exports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    templates.globals |= {"sheets": sheets, "pictures": pictures, "percent": wording.percent}
    return templates
