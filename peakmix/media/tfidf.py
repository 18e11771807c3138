"""Text with no download: TF-IDF, reduced by latent semantic analysis."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from peakmix.formats.cells import fold
from peakmix.media.language import is_letter, units_of
from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored

_FIRST_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_FIRST_TERM = re.compile(f"(?=([{_FIRST_UNSPACED}]{{2}}))|([^\\W_{_FIRST_UNSPACED}]{{2,}})")
_MOST_TERMS, _TOPICS = 20_000, 64  # bounds the model at 5 MB; the fit keeps 32 components anyway


class Tfidf(Stored, frozen=True):
    """scikit-learn is imported on use, since it would add half a second to scoring any table."""

    terms: list[str]
    rarity: Array
    topics: Array
    version: int = 1
    """The first cut words at their vowel marks."""

    @cached_property
    def _weigher(self) -> Any:
        weigher = _vectorizer(self.terms, _terms if self.version > 1 else _first_terms)
        weigher.idf_ = self.rarity
        return weigher

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Each text's topics, at unit length."""
        from sklearn.preprocessing import normalize

        return np.asarray(normalize(self._weigher.transform(texts) @ self.topics), np.float32)


def fit_tfidf(texts: Sequence[str]) -> Tfidf:
    """On the terms that most texts have."""
    from sklearn.utils.extmath import randomized_svd

    counted = [Counter(map(sys.intern, _terms(text))) for text in texts]
    spread = Counter(chain.from_iterable(counted))
    shared = [term for term, count in spread.items() if count > 1]
    terms = sorted(shared or spread or [""], key=lambda term: (-spread[term], term))[:_MOST_TERMS]
    matrix = (weigher := _vectorizer(terms, Counter.elements)).fit_transform(counted)
    topics = randomized_svd(matrix, min(_TOPICS, *matrix.shape), random_state=0)[2]
    return Tfidf(terms=terms, rarity=weigher.idf_, topics=topics.T.astype(np.float32), version=2)


def _vectorizer(terms: list[str], analyzer: Callable[[Any], Iterable[str]]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=analyzer, vocabulary=terms, sublinear_tf=True)


def _terms(text: str) -> list[str]:
    """Words; and in an unspaced script, each pair of letters."""
    units = units_of(text)
    if "".join(units).isascii():
        return [unit for unit in units if len(unit) > 1]
    pairs = (a + b for a, b in pairwise(units) if is_letter(a) and is_letter(b))
    return [*(unit for unit in units if len(unit) > 1 and not is_letter(unit)), *pairs]


def _first_terms(text: str) -> list[str]:
    return [pair or word for pair, word in _FIRST_TERM.findall(fold(text))]
