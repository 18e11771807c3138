"""Free text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column
from peakmix.columns.base.embedded import Embedded, Material, Media
from peakmix.columns.base.evidence import Sign
from peakmix.errors import Notice, quoted
from peakmix.media.featurizer import Featurizer
from peakmix.media.featurizers import Texts
from peakmix.media.files import Opener
from peakmix.media.language import UNSPACED, are_english
from peakmix.media.tfidf import fit_tfidf
from peakmix.runtime.limits import Limits

_NOTES_NAME = re.compile(r"(^|[\W_])(notes?|comments?|remarks?)$", re.IGNORECASE)
_FIXED_ANSWERS = 20  # so few sentences, each of them repeated, were picked from a list
_NAME_LENGTH = 8  # characters; in an unspaced script, names of people and places have fewer
_VOCABULARY_TEXTS = 20_000  # holds every word that is common enough to mark a cluster
_PROBED_TEXTS = 200  # tell a language's share to a few percent
_PREVIEW_CHARACTERS = 500  # what a card has room for


class Text(Embedded, frozen=True):
    """Beside a table it is usually remarks, which would cost much time and add little."""

    signs: ClassVar[Mapping[str, Sign]] = {
        "prose": Sign(r"(?s:.*)(?-i: [a-z]{2,},? [a-z]+)(?s:.*)", clue=" "),
        "sentences": Sign(r"[^ ]* [^ ]* (?s:.*)[^.]{3}[.!?]", clue=" "),
        "unspaced": Sign(f"(?s:.*)[{UNSPACED}]{{3}}(?s:.*)", clue=""),
    }
    held_back: ClassVar[str | None] = "free text; left out unless you ask for it (`type` or `use`)"
    preview_type: ClassVar[str | None] = "text/plain; charset=utf-8"
    wordy: ClassVar[bool] = True

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Sentences, or long and varied phrases."""
        evidence, count, filled = clues.evidence, clues.evidence.count, clues.evidence.filled
        if clues.are_numbers or not filled:
            return None
        words, varied = count["words"] / filled, evidence.distinct > max(0.2 * filled, 2)
        # Long words in ASCII are hashes and URLs; in other scripts they are unspaced sentences.
        unspaced = count["characters"] > 30 * count["words"]
        long = words >= 5 or (unspaced and not all(cell.isascii() for cell in evidence.words))
        prose = words >= 3 and count["prose"] > filled / 2
        sentences = words >= 4 and count["sentences"] > filled / 2
        fixed = evidence.distinct <= min(_FIXED_ANSWERS, filled / 5)
        script = count["unspaced"] > filled / 2 and count["characters"] >= _NAME_LENGTH * filled
        notes = words >= 2 and _NOTES_NAME.search(clues.name)
        return (
            "free text"
            if (varied and (long or prose or script)) or (sentences and not fixed) or notes
            else None
        )

    @property
    def expected(self) -> str:
        """Any cell is that."""
        return "text"

    def remarks(self, clues: Clues) -> list[Notice]:
        """That it is left out, though it has something to say."""
        option = json.dumps({"columns": {self.name: {"type": "text"}}}, ensure_ascii=False)
        message = (
            f"Column {quoted(self.name)} is free text, and was left out. To use it, set its "
            f"type under `columns` (`{option}`)."
        )
        return [Notice(code="text_left_out", message=message)] * (self.reason == self.held_back)

    def admitted(self, used: Sequence[Column]) -> str | None:
        """Beside media, or if there is nothing else."""
        return "free text" if not used or any(isinstance(each, Media) for each in used) else None

    def featurizer(self, material: Material) -> Featurizer:
        """A sentence encoder that knows its language, or TF-IDF."""
        foreign = material.pretrained and not are_english(material.cells(_PROBED_TEXTS))
        if pin := material.encoder("multilingual" if foreign else "text"):
            return Texts.by(pin, material.context)
        return Texts(tfidf=fit_tfidf(material.cells(_VOCABULARY_TEXTS)))

    def preview(self, cell: str, open_file: Opener | None, limits: Limits) -> bytes | None:
        """Its start."""
        return cell[:_PREVIEW_CHARACTERS].encode()
