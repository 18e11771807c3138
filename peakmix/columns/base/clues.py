"""All that is known of a column before it has a type, and the questions that several types ask."""

import re
from dataclasses import dataclass
from functools import cached_property

from peakmix.columns.base.evidence import Evidence
from peakmix.errors import PeakmixError, quoted
from peakmix.formats.cells import fold, spell
from peakmix.options import ColumnOptions

_ID_NAME = re.compile(  # `account` names a row, but `account_balance` measures it
    r"(?i:(^|[\W_])(id|uuid|guid|key|ref|reference|account|ssn|phone|serial)$|^index$|^id[\W_])"
    r"|[a-z](Id|ID)$"
)
_NUMBER_NAME = re.compile(  # `order_no` names a row, but `orders_num` counts something
    r"(?i:(?:[^s]|ss|us)[\W_](no|nr|num|number)\.?$)|(?:[a-rt-z]|ss|us)(No|Number)$"
)
_CODE_NAME = re.compile(r"(^|[\W_])(zip|zipcode|postcode|postal|plz)([\W_]|$)", re.IGNORECASE)
_FEW_NUMBERS = 10  # so few make a scale of answers, on which a word is likely one more answer


@dataclass(frozen=True)
class Clues:
    """A column's name and cells, and what the user said of it."""

    name: str
    evidence: Evidence
    given: ColumnOptions
    has_files: bool
    """Whether the table came in a zip, so that its cells may name files."""
    is_outcome: bool

    @property
    def named_as_id(self) -> bool:
        """Whether its name says that it names things."""
        return bool(_ID_NAME.search(self.name) or _NUMBER_NAME.search(self.name))

    @cached_property
    def missing_codes(self) -> list[str]:
        """Those that the user gave, folded."""
        return [fold(spell(code)) for code in self.given.missing or ()]

    @cached_property
    def are_numbers(self) -> bool:
        """A few words among numbers are strays, but `0, 1, 2, 3+` are categories."""
        count = self.evidence.count
        if not self.evidence.filled:
            return False
        strays = count["word cells"] + count["dates"]
        share = 1 - strays / self.evidence.filled
        if count["distinct numbers"] <= _FEW_NUMBERS:
            return share >= 0.98 or (strays <= 2 and share >= 0.8)
        few_words = count["distinct words"] <= 3 and not count["dates"]
        return max(count["."], count[","]) > 0 and (share >= 0.9 or (few_words and share >= 0.5))

    @property
    def are_digits(self) -> bool:
        """Whether the cells have nothing else, not even a sign."""
        return self.are_numbers and self.evidence.count["digits"] == self.evidence.filled

    @cached_property
    def are_codes(self) -> bool:
        """Padded quantities span magnitudes (00007, 00280); codes such as 02134 do not."""
        evidence, count = self.evidence, self.evidence.count
        if not self.are_digits:
            return False
        shortest = min(evidence.digit_widths)
        if _CODE_NAME.search(self.name) or (self.named_as_id and shortest > 3):
            return True
        padded = len(evidence.digit_widths) == 1 and shortest > 2 and count["padded"] > 0
        repeats = evidence.distinct < evidence.filled
        return padded and not (repeats and count["mostly padding"] >= 0.1 * evidence.filled)

    def require(self, what: str, found: float) -> None:
        """Refuse a type that the user set, if no cell is of it."""
        if self.evidence.filled and not found:
            message = f"Column {quoted(self.name)} holds no {what}. Give it another type."
            raise PeakmixError("invalid_options", message)
