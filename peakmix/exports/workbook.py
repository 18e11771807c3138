"""A report's tables as a workbook, where numbers are numbers and no text is a formula."""

import io
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from peakmix.exports import sheets
from peakmix.exports.report import Report
from peakmix.exports.sheets import Figure, Sheet
from peakmix.wording import printable

_NARROWEST, _WIDEST = 9, 70  # characters; longer text wraps
_HEADER_WIDTH = 22  # a cluster's name wraps above its figures


def workbook(report: Report) -> bytes:
    """A sheet for each table that has rows."""
    found, rules = report.clusters, report.rules
    said = [
        f"{found.summary} {found.details}",
        report.reading,
        *(each.message for each in report.warnings),
    ]
    said += [each.summary for each in (found.guide, rules) if each]
    tables = [
        Sheet("Summary", [report.title], [[line] for line in said]),
        sheets.clusters_sheet(found),
        sheets.heat_sheet(found),
        sheets.profile(found),
        sheets.outcomes_sheet(found),
        sheets.rules_sheet(rules),
        *report.columns,
    ]
    with Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        style = cache(lambda **settings: book.add_format(settings | {"valign": "top"}))
        for table in tables:
            if table.rows:
                _write(book.add_worksheet(table.title), table, style)
    return out.getvalue()


def _write(page: Any, table: Sheet, style: Any) -> None:
    for at, (name, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        longest = max(min(len(name), _HEADER_WIDTH), *(len(str(cell)) for cell in cells))
        page.set_column(at, at, min(max(longest + 2, _NARROWEST), _WIDEST))
        page.write_string(0, at, printable(name), style(bold=True, bottom=1, text_wrap=True))
        for row, cell in enumerate(cells, 1):
            figure = Figure(cell) if isinstance(cell, str) else cell
            shade = {"bg_color": figure.shade} if figure.shade else {}
            if isinstance(figure.value, str):
                page.write_string(row, at, printable(figure.value), style(text_wrap=True, **shade))
            elif figure.value is not None:
                page.write_number(row, at, figure.value, style(num_format=_digits(figure), **shade))
    page.freeze_panes(1, 1)
    page.fit_to_pages(1, 0)


def _digits(figure: Figure) -> str:
    """The format that shows a number as the report does."""
    text = str(figure)
    if "e" in text:
        return "0.00E+00"
    places = len(text.removesuffix("%").partition(".")[2])
    return (
        ("#,##0" if "," in text else "0") + f".{'0' * places}" * bool(places) + "%" * figure.share
    )
