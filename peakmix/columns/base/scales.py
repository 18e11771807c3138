"""The English words of answer scales, and where on its scale each lies."""

from collections.abc import Iterable, Mapping
from itertools import product

NO_ANSWER = frozenset(
    ["don't know", "don’t know", "dont know", "do not know", "not applicable", "no answer",
     "prefer not to say", "prefer not to answer", "refused", "unknown", "no opinion"]
)  # fmt: skip
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("unhappy", "happy"),
    ("bad poor", "good"),
    ("difficult hard", "easy"),
    ("negative", "positive"),
    ("oppose", "support favor favour"),
    ("low", "high"),
)
_DEGREES = {
    "slightly": 1, "a little": 1, "somewhat": 2, "mostly": 2.5, "tend to": 2, "rather": 2,
    "fairly": 2.2, "moderately": 2.3, "quite": 2.6, "": 3, "very": 4, "highly": 4, "strongly": 4,
    "extremely": 5, "completely": 5, "totally": 5,
}  # fmt: skip
_MIDDLE = ["neutral", "neither", "undecided", "unsure", "not sure", "average", "medium", "moderate"]
_MIDDLE += ["fair", "ok", "okay"]
_DENIALS = {"not at all": -5, "not": -3, "not very": -2, "not so": -2}
_FREQUENCY = {
    "never": 0, "almost never": 1, "very rarely": 1.5, "rarely": 2, "seldom": 2.1,
    "occasionally": 3, "sometimes": 4, "often": 5, "frequently": 5.1, "usually": 6,
    "very often": 6.5, "most of the time": 7, "almost always": 8, "always": 9,
}  # fmt: skip


def _scale(low: str, high: str) -> dict[str, float]:
    ranks: dict[str, float] = dict.fromkeys(_MIDDLE, 0)
    for sign, words in ((-1, low), (1, high)):
        for word, (degree, rank) in product(words.split(), _DEGREES.items()):
            ranks[f"{degree} {word}".strip()] = ranks[f"{word} {degree}".strip()] = sign * rank
    for against, word in product(low.split(), high.split()):
        ranks |= {f"{denial} {word}": rank for denial, rank in _DENIALS.items()}
        for pair in (f"{word} nor {against}", f"{against} nor {word}", f"{word} or {against}"):
            ranks[f"neither {pair}"] = 0
    return ranks | ({"excellent": 6, "terrible": -6} if high == "good" else {})


SCALES = [*(_scale(*poles) for poles in _POLES), _FREQUENCY]


def scale_of(levels: Iterable[str]) -> Mapping[str, float] | None:
    """The scale that holds all of these folded words, if any does."""
    words = set(levels)
    return next((scale for scale in SCALES if words <= scale.keys()), None)
