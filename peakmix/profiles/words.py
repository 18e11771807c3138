"""The words that set a cluster's texts apart."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from peakmix.runtime.arrays import Indexes

_WORD = re.compile(r"[^\W\d_]{3,30}")
_MOST = 8  # a line on a card


def distinguishing_words(texts: Sequence[str], labels: Indexes) -> list[list[str]]:
    """Ranked by a word's share of the cluster's texts, times the log of its lift over the rest."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow, and seldom needed

    sizes = Counter(labels.tolist())
    counts: list[Counter[str]] = [Counter() for _ in sizes]
    for text, cluster in zip(texts, labels, strict=True):
        counts[cluster].update(set(_WORD.findall(text[:10_000].casefold())) - ENGLISH_STOP_WORDS)
    overall: Counter[str] = Counter()
    for own in counts:
        overall.update(own)

    def best(cluster: int) -> list[str]:
        size, rest = sizes[cluster], len(labels) - sizes[cluster]
        merit = {
            word: count * math.log(count / size * (rest + 1) / (overall[word] - count + 1) / 1.5)
            for word, count in counts[cluster].items()
            if count > 1
        }
        singular: dict[str, str] = {}
        for word in sorted(merit, key=lambda word: (-merit[word], word)):
            if merit[word] > 0:
                singular.setdefault(word.rstrip("es"), word)
        return list(singular.values())[:_MOST]

    return [best(cluster) for cluster in range(len(sizes))]
