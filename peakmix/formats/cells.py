"""A column of one block, as its distinct cells plus an index, and what cells count as missing."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SPREADSHEET_ERRORS = ["#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"]
ALWAYS_MISSING = frozenset(
    ["", "?", "n/a", "n.a.", "nan", "null", "<na>", "nat", "\\n", "(blank)", *_SPREADSHEET_ERRORS]
)
SOMETIMES_MISSING = frozenset(["na", "none", "nil", "missing", "-", "--", "–", "—", "."])
"""Missing among numbers, but possibly a real category: Namibia, no insurance, a minus grade."""
MISSING = ALWAYS_MISSING | SOMETIMES_MISSING

LONGEST_VALUE = 100
"""No number or date has more characters, and no pattern of `re` is tried on more."""
_ZERO_FRACTION = re.compile(r"(-?\d+)[.,]0{1,2}")
_ARROW_REGEX_PAYS_FROM = 400  # cells; Arrow compiles the pattern anew for every call


class Cells(NamedTuple):
    """`values[index]` are the cells; with no index, `values` are."""

    values: pa.Array
    index: NDArray[np.integer[Any]] | None  # type: ignore[assignment]

    @classmethod
    def of(cls, column: pa.Array) -> "Cells":
        """From a block's column, dictionary-encoded or not."""
        if pa.types.is_dictionary(column.type):
            return cls(column.dictionary, column.indices.to_numpy())
        return cls(column, None)

    def packed(self) -> pa.Array:
        """As one array, with the narrowest index that will do."""
        if self.index is None:
            return self.values
        index = self.index.astype(np.min_scalar_type(len(self.values)), copy=False)
        return pa.DictionaryArray.from_arrays(index, self.values, safe=False)

    def text(self) -> pa.Array:
        """Every cell as a trimmed string."""
        text = as_text(self.values)
        return text if self.index is None else text.take(self.index)

    def counts(self) -> NDArray[np.int64]:
        """How many rows have each of the `values`."""
        if self.index is None:
            return np.ones(len(self.values), np.int64)
        return np.bincount(self.index, minlength=len(self.values))

    def spread(self, per_value: NDArray[Any]) -> NDArray[Any]:
        """Repeat a result for each distinct value into one for each row."""
        return per_value if self.index is None else per_value.take(self.index, axis=0)


def spell(value: object) -> str:
    """A typed value as a text file would hold it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return str(int(value))
    return str(value)


def fold(cell: str) -> str:
    """The key under which spellings of one category meet."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("\0", "").split())
    whole = _ZERO_FRACTION.fullmatch(key)
    return whole[1] if whole else key


def as_text(values: pa.Array) -> pa.Array:
    """Any flat array as trimmed strings, with nulls as blanks."""
    if not pa.types.is_string(values.type):
        values = pa.array([spell(value) for value in values.to_pylist()], pa.string())
    return pc.utf8_trim_whitespace(values.fill_null("") if values.null_count else values)


def matches(strings: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which strings match in full. The pattern must suit both RE2 and `re`."""
    if (
        len(strings) < _ARROW_REGEX_PAYS_FROM
        and strings.nbytes < _ARROW_REGEX_PAYS_FROM * LONGEST_VALUE
    ):
        texts, match = strings.to_pylist(), re.compile(pattern, re.ASCII | re.IGNORECASE).fullmatch
        if max(map(len, texts), default=0) <= LONGEST_VALUE:  # only RE2 is sure to take linear time
            return np.array([match(text) is not None for text in texts], bool)
    found = pc.match_substring_regex(strings, f"^(?:{pattern})$", ignore_case=True)
    return np.asarray(found.to_numpy(zero_copy_only=False))


def is_vector(kind: pa.DataType) -> bool:
    """Whether a raw block's column holds lists."""
    return bool(pa.types.is_list(kind))
