"""Pretrained encoders: those from the hub, and an operator's own."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import transformers
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from tests.support import media
from tests.support.data import QUICK, fit

RANDOM = np.random.default_rng(0)
TINY = {"hidden_size": 48, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
SEEING = TINY | {"image_size": 32, "patch_size": 8}
TOPICS = [
    ["Der Stürmer schoss ein Tor", "足球比赛进球了", "El equipo ganó el partido de fútbol"],
    ["Die Bank erhöht die Zinsen", "银行提高了贷款利率", "El banco subió los tipos de interés"],
    ["Die Suppe braucht mehr Salz", "这碗汤需要加盐", "La sopa necesita más sal"],
]


def test_texts_in_other_languages_group_by_their_meaning(encoders):
    texts = [f"{text}{'!' * n}" for own in TOPICS for text in own for n in range(2)]
    found = fit(pd.DataFrame({"t": texts}), k=3, params=QUICK, columns={"t": {"type": "text"}})
    assert ari(np.arange(18) // 6, found.labels_) == 1


@pytest.mark.parametrize("features", ["raw", "pretrained"])
def test_neither_rate_nor_codec_decides_a_sounds_cluster(encoders, features):
    forms = [("wav", "pcm_s16le", 8000), ("flac", "flac", 44_100), ("mp3", "libmp3lame", 22_050)]
    time = np.arange(8000) / 16_000

    def sounds(pitches, forms):
        tones = (0.4 * np.sin(2 * np.pi * pitches[at % 3] * time) for at in range(36))
        noisy = [(tone + RANDOM.normal(0, 0.05, 8000)).astype(np.float32) for tone in tones]
        own = (forms[at // 3 % len(forms)] for at in range(36))
        files = {f"{n:02}": media.packed(noisy[n], *form, 16_000) for n, form in enumerate(own)}
        return fit(media.zipped(files), features=features, params=QUICK).labels_

    assert ari(np.arange(36) % 3, sounds([300, 900, 2500], forms)) == 1
    assert ari(np.arange(36) % 3, sounds([900, 5000, 6500], forms[1:])) == 1


def test_a_job_chooses_among_the_encoders_that_are_allowed(encoders, monkeypatch, tmp_path):
    text = TINY | {"max_position_embeddings": 8, "eos_token_id": 102}
    transformers.set_seed(0)
    for name, model in {
        "vit": transformers.ViTForImageClassification(transformers.ViTConfig(**SEEING)),
        "clip": transformers.CLIPModel(
            transformers.CLIPConfig(text_config=text, vision_config=SEEING)
        ),
    }.items():
        model.save_pretrained(tmp_path / name)
        scaling = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
        (tmp_path / name / "preprocessor_config.json").write_text(json.dumps(scaling))
        shutil.copy(encoders["text"] / "tokenizer.json", tmp_path / name)
    monkeypatch.setenv("PEAKMIX_OTHER_ENCODERS", f"{tmp_path / 'vit'}, {tmp_path / 'clip'}")
    files, table, truth = media.collection(["image", "text"], rows=18)
    data = media.zipped(media.with_table(files, table))

    def by(image, text):
        columns = {"image": {"encoder": image}, "text": {"encoder": text, "weight": 0.1}}
        return fit(data, k=3, params=QUICK, columns=columns)

    for name in ("vit", "clip"):
        found = by(name, "clip")
        assert found.model_.stored.featurizers["image"].encoder.name == name
        assert ari(truth, found.labels_) == 1
    for image, text, code in (
        ("vit", "vit", "unsuitable_encoder"),
        ("google/vit-base-patch16-224", "clip", "invalid_options"),
        (str(tmp_path / "vit"), "clip", "invalid_options"),
    ):
        with pytest.raises(PeakmixError) as caught:
            by(image, text)
        assert caught.value.code == code
