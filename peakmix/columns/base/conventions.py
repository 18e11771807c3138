"""Settle what one cell cannot: the decimal mark, the order of a date, the meaning of `NA`."""

from collections.abc import Sequence

from peakmix.columns.base.evidence import Evidence
from peakmix.errors import Notice, quoted
from peakmix.formats.cells import SOMETIMES_MISSING
from peakmix.formats.numbers import Decimal
from peakmix.options import ColumnType, TableOptions


class Conventions:
    """An option comes first, then the column's own evidence, then that of the other columns."""

    def __init__(self, given: TableOptions, typed: Sequence[tuple[ColumnType, Evidence]]) -> None:
        numeric = [evidence for kind, evidence in typed if kind == "numeric"]
        dated = [evidence for kind, evidence in typed if kind == "datetime"]
        self._given = given
        self._marks = {
            mark
            for evidence in numeric
            if (mark := _own_decimal(evidence))
            and not _are_slips(abs(evidence.count["."] - evidence.count[","]), evidence.filled)
        }
        self._orders = {order for evidence in dated if (order := _own_order(evidence)) is not None}
        self._markers = {marker for evidence in numeric for marker in evidence.markers}

    def shown_decimal(self, evidence: Evidence) -> Decimal | None:
        """The mark, if anything shows it."""
        shared = next(iter(self._marks)) if len(self._marks) == 1 else None
        return self._given.decimal or _own_decimal(evidence) or shared

    def shown_order(self, evidence: Evidence) -> bool | None:
        """Whether the day comes first, if the options or the column's own dates show it."""
        return _own_order(evidence) if self._given.day_first is None else self._given.day_first

    def decimal(self, name: str, evidence: Evidence) -> tuple[Decimal, Notice | None]:
        """The mark, and a doubt if it is only a guess."""
        count = evidence.count
        if self._given.decimal:
            return self._given.decimal, None
        if own := _own_decimal(evidence):
            other = count["," if own == "." else "."]
            unread = evidence.filled - count["word cells"] - count["dates"] - count[own]
            if unread <= 0 or _are_slips(unread, count[own]):
                return own, None
            return own, Notice(
                code="ambiguous_number",
                message=f"Column {quoted(name)} mixes decimal points and commas ({count[own]:,} "
                f"cells read one way, {other:,} the other). Make them alike, or set table.decimal.",
            )
        if shared := self.shown_decimal(evidence):
            return shared, None
        # 1.234 beside 950, in a file with semicolons, may well be a thousand and more.
        dotted = count["either ."] and count["digits"] and self._given.delimiter == ";"
        if not dotted and (not count["either ,"] or self._given.delimiter == ","):
            return ".", None
        example = evidence.example["either ." if dotted else "either ,"]
        return ".", Notice(
            code="ambiguous_number",
            message=f"Column {quoted(name)} has numbers such as {quoted(example)}, and nothing "
            "shows whether the mark separates thousands or decimals. Say which with "
            "table.decimal ('.' or ',').",
        )

    def day_first(self, name: str, evidence: Evidence) -> tuple[bool | None, Notice | None]:
        """The order, and a doubt if nothing settles it."""
        count = evidence.count
        if (shown := self.shown_order(evidence)) is not None:
            return shown, None
        if count["day first"]:
            cause = f"both {evidence.example['day first']} and {evidence.example['month first']}"
        elif len(self._orders) == 1:
            return next(iter(self._orders)), None
        elif count["either date"]:
            cause = f"only dates such as {evidence.example['either date']}"
        else:
            return None, None
        return None, Notice(
            code="ambiguous_date",
            message=f"Column {quoted(name)} has {cause}, so the order of day and month is not "
            "known. Say which with table.day_first (`true` or `false`).",
        )

    def missing_words(self, evidence: Evidence) -> list[str]:
        """Words such as `None` are categories unless the file's numbers use them for missing."""
        if "" in evidence.markers:
            return []
        found = SOMETIMES_MISSING & evidence.markers.keys()
        missing = found & self._markers
        if "na" in found and "" not in self._markers:
            missing |= {"na"}
        if len(evidence.words) > 1 and all(
            len(word) in (2, 3, 4, 5) and word.isupper() for word in evidence.words
        ):
            missing -= {"na"}  # among US, ZA or EMEA it is a place
        return sorted(missing)


def _own_decimal(evidence: Evidence) -> Decimal | None:
    """A slip or two among many numbers that read either way settles nothing."""
    count = evidence.count
    lead, either = count["."] - count[","], count["either ."] + count["either ,"]
    if not lead or _are_slips(abs(lead), either):
        return None
    return "." if lead > 0 else ","


def _are_slips(odd: int, others: int) -> bool:
    """One in ten decimals of three places ends in a zero that may be dropped. Slips are rarer."""
    return 20 * odd <= others and odd <= max(2, others / 200)


def _own_order(evidence: Evidence) -> bool | None:
    day, month = bool(evidence.count["day first"]), bool(evidence.count["month first"])
    return None if day == month else day
