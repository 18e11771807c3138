"""What kind of column a survey describes."""

import re

from peakmix.formats.archive import MEDIA_SUFFIXES
from peakmix.formats.cells import MISSING, fold
from peakmix.options import ColumnType
from peakmix.tables.evidence import Evidence

_ID_NAME = re.compile(  # `account` names a row, but `account_balance` measures it
    r"(?i:(^|[\W_])(id|uuid|guid|key|ref|reference|account|ssn|phone|serial)$|^index$|^id[\W_])"
    r"|(?i:[\W_](no|nr|num|number)\.?$)|[a-z](Id|ID|No|Number)$"
)
_CODE_NAME = re.compile(r"(^|[\W_])(zip|zipcode|postcode|postal|plz)([\W_]|$)", re.IGNORECASE)
_NOTES_NAME = re.compile(r"(^|[\W_])(notes?|comments?|remarks?)$", re.IGNORECASE)
_FEW_NUMBERS = 10


def recognize(name: str, survey: Evidence, has_files: bool) -> tuple[ColumnType, str]:
    """The type, and the reason for it."""
    count, filled = survey.count, survey.filled
    if survey.vector_widths:
        return "vector", "lists of numbers"
    if not filled:
        return "categorical", "categories"
    for kind in MEDIA_SUFFIXES:
        if (has_files or count["inline"]) and count[kind] > filled / 2:
            return kind, f"{kind} files"
    if count["dates"] >= 0.9 * filled:
        return "datetime", "dates or times"
    if not _is_numeric(survey):
        return _recognize_words(name, survey)
    if count["digits"] == filled:
        if _is_serial(name, survey):
            return "identifier", "whole numbers that name rows rather than measure them"
        if _is_code(name, survey):
            return _recognize_levels(survey, "codes written in digits")
    return "numeric", "numbers"


def _is_numeric(survey: Evidence) -> bool:
    """A few words among numbers are strays, but `0, 1, 2, 3+` are categories."""
    numeric = max(survey.count["."], survey.count[","])
    strays = survey.count["word cells"] + survey.count["dates"]
    share = 1 - strays / survey.filled
    if survey.count["distinct numbers"] <= _FEW_NUMBERS:
        return share >= 0.98 or (strays <= 2 and share >= 0.8)
    few_words = survey.count["distinct words"] <= 3 and not survey.count["dates"]
    return numeric > 0 and (share >= 0.9 or (few_words and share >= 0.5))


def _is_serial(name: str, survey: Evidence) -> bool:
    rows, distinct, span = survey.filled, survey.distinct, survey.high - survey.low + 1
    if _ID_NAME.search(name) and distinct > 0.5 * rows:
        return True
    if min(survey.digit_widths) > 15:  # more digits than any measurement has
        return distinct > 0.5 * rows
    if distinct < rows or rows < 10:
        return False
    repeats_by_chance = rows * (rows - 1) / (2 * span)
    one_width = len(survey.digit_widths) == 1 and min(survey.digit_widths) >= 8
    return span == rows or repeats_by_chance > 12 or one_width


def _is_code(name: str, survey: Evidence) -> bool:
    """Padded quantities span magnitudes (00007, 00280); codes such as 02134 do not."""
    shortest, count = min(survey.digit_widths), survey.count
    if _CODE_NAME.search(name) or (_ID_NAME.search(name) and shortest > 3):
        return True
    padded = len(survey.digit_widths) == 1 and shortest > 2 and count["padded"] > 0
    quantity = count["mostly padding"] >= 0.1 * survey.filled and survey.distinct < survey.filled
    return padded and not quantity


def _recognize_words(name: str, survey: Evidence) -> tuple[ColumnType, str]:
    count, filled = survey.count, survey.filled
    words, varied = count["words"] / filled, survey.distinct > max(0.2 * filled, 2)
    long = words >= 5 or (count["characters"] > 30 * count["words"] and not _is_ascii(survey))
    prose = words >= 3 and count["prose"] > filled / 2
    sentences = words >= 4 and count["sentences"] > filled / 2
    if (varied and (long or prose)) or sentences or (_NOTES_NAME.search(name) and words >= 2):
        return "text", "free text"
    return _recognize_levels(survey, "categories")


def _is_ascii(survey: Evidence) -> bool:
    """Long words in ASCII are hashes and URLs; in other scripts they are unspaced sentences."""
    return all(cell.isascii() for cell in survey.words)


def _recognize_levels(survey: Evidence, reason: str) -> tuple[ColumnType, str]:
    keys = {fold(cell) for cell in survey.spellings} - MISSING
    distinct = len(keys) if len(survey.spellings) >= survey.distinct else survey.distinct
    if distinct > max(20, survey.filled / 2) or distinct == survey.filled >= 5:
        return "identifier", f"{distinct:,} different values in {survey.filled:,} rows"
    common = [n for cell, n in survey.spellings.most_common(100) if fold(cell) not in MISSING]
    if distinct > 400 and sum(common) < survey.filled / 4:
        return "identifier", f"{distinct:,} different values, none of them common"
    return "categorical", reason
