"""The words that describe a cluster."""

import numpy as np
import pytest

from peakmix.media.language import are_english
from peakmix.media.tfidf import fit_tfidf
from peakmix.profiles.words import distinguishing_words

TOPICS = {
    "top up": ["my top up is late", "why did the top up fail", "is a top up free"],
    "interest": ["why is my interest high", "the interest is wrong", "is there interest"],
    "bill": ["the bill is late", "why is my bill wrong", "is a bill due"],
    "क्रिकेट मैच": ["क्रिकेट मैच आज है", "भारत ने क्रिकेट मैच जीता", "वह क्रिकेट मैच रद्द"],
    "கணக்கு": ["கணக்கு திறப்பு", "என் கணக்கு", "புதிய கணக்கு"],
    "物流速度": ["物流速度很快，非常满意", "这家的物流速度太慢了", "物流速度一般"],
    "バッテリー": ["この商品のバッテリーは長持ち", "バッテリーがすぐ切れます", "予備バッテリー"],
    "อร่อย": ["อาหารอร่อยมาก", "ขนมอร่อยดี", "ไม่อร่อยเลย"],
}


def test_words_and_phrases_are_whole_in_any_script():
    texts = [text for own in TOPICS.values() for text in own * 4]
    found = distinguishing_words(texts, np.arange(len(texts)) // 12)
    assert [own[0] for own in found] == list(TOPICS)
    assert {"क्रिकेट", "கணக்கு", "物流", "interest", "bill"} <= set(fit_tfidf(texts).terms)


def test_a_word_that_every_cluster_has_marks_none():
    texts = [f"der {word} und die {word}" for word in ("Hund", "Zug", "Baum") for _ in range(9)]
    assert distinguishing_words(texts, np.arange(27) // 9) == [["hund"], ["zug"], ["baum"]]


@pytest.mark.parametrize(
    ("other", "english"),
    [
        ([], True),
        (["Meine Karte wurde leider noch nicht geliefert"] * 2, False),
        (["质量很好"] * 3, False),
    ],
)
def test_a_minority_in_another_language_counts(other, english):
    assert are_english(TOPICS["top up"] * 3 + TOPICS["bill"] * 3 + other) == english
