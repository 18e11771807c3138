"""Text with no download: TF-IDF, reduced by latent semantic analysis."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from peakmix.formats.cells import fold
from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored

# Chinese, Japanese and Thai have no spaces, so each pair of their characters is a term.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(f"(?=([{_UNSPACED}]{{2}}))|([^\\W_{_UNSPACED}]{{2,}})")
_MOST_TERMS, _TOPICS = 20_000, 64


class Tfidf(Stored, frozen=True):
    terms: list[str]
    rarity: Array
    topics: Array

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: at for at, term in enumerate(self.terms)}

    def __call__(self, texts: Sequence[str]) -> Floats:
        reduced = _weigh(list(map(_terms, texts)), self._places, self.rarity) @ self.topics
        return np.asarray(
            reduced / (np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-9), np.float32
        )


def fit_tfidf(texts: Sequence[str]) -> Tfidf:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
    from sklearn.utils.extmath import randomized_svd

    documents = list(map(_terms, texts))
    spread = Counter(term for document in documents for term in document)
    shared = [
        term for term, count in spread.items() if count > 1 and term not in ENGLISH_STOP_WORDS
    ]
    terms = sorted(shared or spread or [""], key=lambda term: (-spread[term], term))[:_MOST_TERMS]
    rarity = np.log((1 + len(texts)) / (1 + np.array([spread[term] for term in terms]))) + 1
    matrix = _weigh(documents, {term: at for at, term in enumerate(terms)}, rarity)
    topics = randomized_svd(matrix, min(_TOPICS, *matrix.shape), random_state=0)[2]
    return Tfidf(terms=terms, rarity=rarity, topics=topics.T.astype(np.float32))


def _terms(text: str) -> Counter[str]:
    return Counter(pair or word for pair, word in _TERM.findall(fold(text)))


def _weigh(
    documents: list[Counter[str]], places: dict[str, int], rarity: Floats
) -> sparse.csr_array:
    found = [
        (row, places[term], count)
        for row, document in enumerate(documents)
        for term, count in document.items()
        if term in places
    ]
    rows, columns, counts = np.array(found, int).reshape(-1, 3).T
    weights = (1 + np.log(counts)) * rarity[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return sparse.csr_array((weights, (rows, columns)), (len(documents), len(places)))
