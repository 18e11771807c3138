"""What a fitted estimator and a loaded model both offer. Libraries load when first needed."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peakmix.errors import PeakmixError
from peakmix.formats.source import unique_names
from peakmix.options import SqlDialect
from peakmix.results.rules import Rules

if TYPE_CHECKING:
    from peakmix.exports.report import Picture
    from peakmix.exports.study import Study


class Offers(ABC):
    """Where `data` is taken, its rows are used in place of what the model knows of its own."""

    @abstractmethod
    def _study(self, data: Any = None) -> "Study": ...

    def sql(self, dialect: SqlDialect, table: str, data: Any = None) -> str:
        """One query that gives every column of `table`, and `cluster`."""
        return self._study(data).sql(dialect, table)

    def rules(self, data: Any = None) -> Rules:
        """A few short conditions for each cluster, as `GET /jobs/{id}/rules` gives them."""
        return self._study(data).require_rules()

    def report(self, path: str | Path, data: Any = None) -> None:
        """Write the report as .html, or its tables as .xlsx."""
        form = report_format(path)
        Path(path).write_bytes(self._study(data).report(form))

    def profile(self) -> Any:
        """A pandas frame: each cluster's name, size, outcome and typical value in every column."""
        import pandas

        from peakmix.exports import sheets

        sheet = sheets.profile(self._study().clusters)
        rows = [[getattr(cell, "value", cell) for cell in row] for row in sheet.rows]
        return pandas.DataFrame(rows, columns=unique_names(sheet.header)).set_index("cluster")

    def plot_heat(self) -> "Picture":
        """The heat table of clusters against columns."""
        return _picture("heat", self._study().clusters)

    def plot_map(self, data: Any = None) -> "Picture":
        """A sample of rows in two dimensions. The first call takes a few seconds."""
        study = self._study(data)
        return _picture("map", study.clusters, study.require_map())

    def plot_outcomes(self) -> "Picture":
        """The outcome's rates or mean in each cluster, with intervals."""
        if not (found := self._study().clusters).outcome or not found.outcome.count:
            raise PeakmixError("no_outcome", "The fit had no outcome. Fit again with `outcome`.")
        return _picture("outcomes", found)

    def _summary_html(self) -> str:
        return _picture("summary", self._study().clusters).markup


def report_format(path: str | Path) -> Any:
    """By the suffix of the file that is to be written."""
    if (form := Path(path).suffix.lower().removeprefix(".")) not in ("html", "xlsx"):
        raise PeakmixError("invalid_request", "Give a path that ends in .html or .xlsx.")
    return form


def _picture(part: str, *arguments: Any) -> "Picture":
    from peakmix.exports.report import Picture

    return Picture.of(part, *arguments)
