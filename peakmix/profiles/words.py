"""The words and short phrases that set a cluster's texts apart, in any script.

There is no list of stop words: one that all clusters use sets none apart.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from peakmix.media.language import BREAK, is_letter, units_of
from peakmix.runtime.arrays import Indexes
from peakmix.tables.sample import evenly

Term = tuple[str, ...]
"""Words; or in an unspaced script, letters."""
_MOST = 8  # a line on a card
_TEXTS, _LEAST_EACH, _CHARACTERS = 5000, 100, 2000  # these fix the shares of words that matter
_LIFT = 2  # times as common as in the other clusters, before a word has any merit
_ORDINARY = 0.05  # of the other texts; a word in so many has half its merit
_HOLDS = 0.6  # of a term's texts must continue it in one way, for that to be its phrase
_WORDS, _LETTERS, _LONGEST_WORD = 3, 8, 30  # the bounds of a phrase, and of a word
_STEM = 0.75  # words that start alike for so much of their length are forms of one


@dataclass(frozen=True)
class _Cluster:
    texts: list[list[str]]
    holders: dict[Term, list[int]]
    """For each term, which of the texts have it."""
    rest: int
    """How many texts the other clusters have."""


def distinguishing_words(texts: Sequence[str], labels: Indexes) -> list[list[str]]:
    """Ranked by a term's count in the cluster, times the log of its lift over the rest."""
    each = max(_LEAST_EACH, _TEXTS // (labels.max() + 1))
    chosen = [evenly(np.flatnonzero(labels == at), each) for at in range(labels.max() + 1)]
    total = sum(map(len, chosen))
    clusters = [
        _indexed([units_of(texts[at][:_CHARACTERS]) for at in rows], total - len(rows))
        for rows in chosen
    ]
    overall = Counter[Term]()
    for cluster in clusters:
        overall.update({term: len(own) for term, own in cluster.holders.items()})
    return [_best(cluster, overall) for cluster in clusters]


def _indexed(texts: list[list[str]], rest: int) -> _Cluster:
    holders: dict[Term, list[int]] = {}
    for at, units in enumerate(texts):
        for term in set(_terms(units)):
            holders.setdefault(term, []).append(at)
    return _Cluster(texts, holders, rest)


def _terms(units: list[str]) -> Iterator[Term]:
    """Each word, and each pair of letters."""
    letters = list(map(is_letter, units))
    for unit, letter in zip(units, letters, strict=True):
        if not letter and 1 < len(unit) <= _LONGEST_WORD and not unit.isdigit():
            yield (unit,)
    yield from (
        pair for pair, are in zip(pairwise(units), pairwise(letters), strict=True) if all(are)
    )


def _best(cluster: _Cluster, overall: Counter[Term]) -> list[str]:
    def merit(term: Term) -> float:
        count = len(cluster.holders[term])
        elsewhere = (overall[term] - count + 1) / (cluster.rest + 1)
        lift = count / len(cluster.texts) / elsewhere
        return count * math.log(lift / _LIFT) / (1 + elsewhere / _ORDINARY)

    ranked = sorted((-merit(t), t) for t, own in cluster.holders.items() if len(own) > 1)
    found: list[Term] = []
    for _, term in (pair for pair in ranked[: 20 * _MOST] if pair[0] < 0):
        if len(found) < _MOST and not _repeats(term, found):
            phrase = _grown(term, cluster, overall)
            found.append(term if _repeats(phrase, found) else phrase)
    return [("" if is_letter(term[0]) else " ").join(term) for term in found]


def _grown(term: Term, cluster: _Cluster, overall: Counter[Term]) -> Term:
    """With what nearly always stands beside it, as `up` does after `top`."""
    texts, letters = [cluster.texts[at] for at in cluster.holders[term]], is_letter(term[0])

    def belongs(unit: str, count: int) -> bool:
        """A word such as `the` stands beside anything."""
        if unit == BREAK or is_letter(unit) != letters or count < max(3, _HOLDS * len(texts)):
            return False
        elsewhere = overall[unit,] - len(own := cluster.holders.get((unit,), ()))
        return letters or len(own) * (cluster.rest + 1) > _LIFT * elsewhere * len(cluster.texts)

    while len(term) < (_LETTERS if letters else _WORDS):
        longer = Counter(each for units in texts for each in set(_longer(term, units)))
        fits = [(-n, phrase) for (phrase, added), n in longer.items() if belongs(added, n)]
        if not fits:
            break
        term = min(fits)[1]
    return term


def _longer(term: Term, units: list[str]) -> Iterator[tuple[Term, str]]:
    """Wherever it stands: itself with the unit before it, and with the one after."""
    padded = [BREAK, *units, BREAK]
    for at, unit in enumerate(padded):
        if unit == term[0] and tuple(padded[at : at + len(term)]) == term:
            before, after = padded[at - 1], padded[at + len(term)]
            yield from (((before, *term), before), ((*term, after), after))


def _repeats(term: Term, found: list[Term]) -> bool:
    if is_letter(term[0]):
        return not set(term).isdisjoint(chain(*found))
    pairs = ((word, other) for word in term for each in found for other in each)
    return any(_share_a_stem(a, b) for a, b in pairs)


def _share_a_stem(one: str, other: str) -> bool:
    length = math.ceil(_STEM * max(len(one), len(other)))
    return one[:length] == other[:length]
