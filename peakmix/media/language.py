"""Which language texts are in, and their words in any script. Both libraries come on use."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from peakmix.formats.cells import fold

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words."""
_LETTER = re.compile(f"[{UNSPACED}]")
_FOREIGN = 0.05  # of the texts; of English titles, up to one in a hundred passes for another tongue
_SURE = 0.5  # under it, a short text's language is a guess
_START = 300  # characters, which tell a text's language
BREAK = ""
"""Stands among a text's units wherever no phrase may run on."""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def are_english(texts: Sequence[str]) -> bool:
    """Whether they are so all together, and nearly all of them one by one."""
    starts, classify = [text[:_START] for text in texts], _identifier().classify
    foreign = sum(language != "en" and sure > _SURE for language, sure in map(classify, starts))
    return classify(" ".join(starts))[0] == "en" and foreign <= _FOREIGN * len(starts)


@cache
def _units() -> Any:
    import regex  # `re` takes the vowel marks of Hindi or Tamil for the end of a word

    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{UNSPACED}]]"
    unspaced = rf"[[{UNSPACED}]&&\p{{L}}]\p{{M}}*"
    return regex.compile(rf"({unspaced}|{letter}+(?:['’&]{letter}+)*)|[^\s-]", regex.V1)


def units_of(text: str) -> list[str]:
    """Its words, folded; in an unspaced script, its letters, each with its marks."""
    return list(_units().findall(fold(text)))


def is_letter(unit: str) -> bool:
    """Whether a unit is a letter of an unspaced script, and so less than a word."""
    return bool(_LETTER.match(unit))
