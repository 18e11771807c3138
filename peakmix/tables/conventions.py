"""Settle what one cell cannot: the decimal mark, the order of a date, the meaning of `NA`."""

from collections.abc import Iterable

from peakmix.errors import Notice, quoted
from peakmix.formats.cells import SOMETIMES_MISSING
from peakmix.formats.numbers import Decimal
from peakmix.options import TableOptions
from peakmix.tables.evidence import Evidence
from peakmix.tables.schema import Column


class Conventions:
    """An option comes first, then the column's own evidence, then that of the other columns."""

    def __init__(self, given: TableOptions, numeric: Iterable[Evidence], dated: Iterable[Evidence]):
        numeric = list(numeric)
        self._given = given
        self._marks = {mark for survey in numeric if (mark := _own_decimal(survey))}
        self._orders = {order for survey in dated if (order := _own_order(survey)) is not None}
        self._markers = {marker for survey in numeric for marker in survey.markers}

    def decimal(self, name: str, survey: Evidence) -> tuple[Decimal, Notice | None]:
        """The mark, and a doubt if it is only a guess."""
        count = survey.count
        if self._given.decimal:
            return self._given.decimal, None
        if own := _own_decimal(survey):
            other = count["," if own == "." else "."]
            unread = survey.filled - count["word cells"] - count["dates"] - count[own]
            if unread <= 0:
                return own, None
            return own, Notice(
                code="ambiguous_number",
                message=f"Column {quoted(name)} mixes decimal points and commas ({count[own]:,} "
                f"cells read one way, {other:,} the other). Make them alike, or set table.decimal.",
            )
        if len(self._marks) == 1:
            return next(iter(self._marks)), None
        # 1.234 beside 950, in a file with semicolons, may well be a thousand and more.
        dotted = count["either ."] and count["digits"] and self._given.delimiter == ";"
        if not dotted and (not count["either ,"] or self._given.delimiter == ","):
            return ".", None
        example = survey.example["either ." if dotted else "either ,"]
        return ".", Notice(
            code="ambiguous_number",
            message=f"Column {quoted(name)} has numbers such as {quoted(example)}, and nothing "
            "shows whether the mark separates thousands or decimals. Set table.decimal to '.' "
            "or ','.",
        )

    def day_first(self, name: str, survey: Evidence) -> tuple[bool | None, Notice | None]:
        count = survey.count
        if self._given.day_first is not None:
            return self._given.day_first, None
        if (own := _own_order(survey)) is not None:
            return own, None
        if count["day first"]:
            cause = f"both {survey.example['day first']} and {survey.example['month first']}"
        elif len(self._orders) == 1:
            return next(iter(self._orders)), None
        elif count["either date"]:
            cause = f"only dates such as {survey.example['either date']}"
        else:
            return None, None
        return None, Notice(
            code="ambiguous_date",
            message=f"Column {quoted(name)} has {cause}, so the order of day and month is not "
            "known. Set table.day_first to true or false.",
        )

    def missing_categories(self, survey: Evidence) -> list[str]:
        """Words such as `None` are categories unless the file's numbers use them for missing."""
        if "" in survey.markers:
            return []
        found = SOMETIMES_MISSING & survey.markers.keys()
        missing = found & self._markers
        if "na" in found and "" not in self._markers:
            missing |= {"na"}
        if len(survey.words) > 1 and all(
            len(word) in (2, 3, 4, 5) and word.isupper() for word in survey.words
        ):
            missing -= {"na"}  # among US, ZA or EMEA it is a place
        return sorted(missing)


def restyled(
    columns: list[Column], evidence: dict[str, Evidence], given: TableOptions
) -> list[Column]:
    """A model's columns for a new file, which may write numbers or dates otherwise."""
    present = [(column, evidence[column.name]) for column in columns if column.name in evidence]
    marks = {_own_decimal(survey) for column, survey in present if column.type == "numeric"} - {
        None
    }
    shared = marks.pop() if len(marks) == 1 else None
    result = {column.name: column for column in columns}
    for column, survey in present:
        orders = (given.day_first, _own_order(survey), column.day_first)
        update = {
            "decimal": given.decimal or _own_decimal(survey) or shared or column.decimal,
            "day_first": next((order for order in orders if order is not None), None),
        }
        result[column.name] = column.model_copy(update=update)
    return list(result.values())


def _own_decimal(survey: Evidence) -> Decimal | None:
    if survey.count["."] == survey.count[","]:
        return None
    return "." if survey.count["."] > survey.count[","] else ","


def _own_order(survey: Evidence) -> bool | None:
    day, month = bool(survey.count["day first"]), bool(survey.count["month first"])
    return None if day == month else day
