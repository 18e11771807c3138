"""Decoding, archives and fusion. Everything here runs on `raw` features."""

import io
import stat
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from peakmix.media.images import decode_image
from peakmix.media.streams import decode_audio, decode_frames
from peakmix.runtime.limits import Limits
from tests.support import media
from tests.support.data import clusters_of, fit, look
from tests.support.planted import planted

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "columns", [["image"], ["audio"], ["video"], ["text"], ["image", "text", "audio"]], ids=str
)
def test_each_modality_is_clustered_and_scored(columns):
    files, table, truth = media.collection(columns)
    found = fit(media.zipped(media.with_table(files, table)), features="raw")
    assert ari(truth, found.labels_) == 1
    assert (
        clusters_of(found.model_.assign([media.as_record(files, row) for row in table])).tolist()
        == found.labels_.tolist()
    )
    if "text" in columns:
        assert set(found.clusters_.clusters[found.labels_[0]].words) == set(media.KINDS[0][2])


def test_a_record_may_lack_a_modality():
    files, table, truth = media.collection(["image", "audio"], rows=90)
    for at in range(0, 90, 5):
        table[at]["image" if at % 2 else "audio"] = ""
    found = fit(media.zipped(media.with_table(files, table)), features="raw")
    (answer,) = found.model_.assign([media.as_record(files, {"audio": table[1]["audio"]})])
    assert (ari(truth, found.labels_), answer["cluster"]) == (1, found.labels_[1])


def test_files_that_share_a_stem_form_a_record():
    files, table, truth = media.collection(["image", "audio", "text"])
    files |= {f"notes/{at:03}.txt": row["text"] for at, row in enumerate(table)}
    found = fit(media.zipped(files), features="raw")
    assert {c.name: c.type for c in found.model_.table.columns} == {
        "name": "identifier",
        "audio": "audio",
        "image": "image",
        "text": "text",
    }
    assert ari(truth, found.labels_) == 1


def test_a_sound_track_counts_as_audio():
    kinds = np.arange(36) % 3
    files = {
        f"{at:02}.mp4": media.clip(0, RANDOM, sound=media.samples(kind, RANDOM, 0.6))
        for at, kind in enumerate(kinds)
    }
    assert ari(kinds, fit(media.zipped(files), features="raw", k=3).labels_) == 1


def test_vectors_are_a_modality_and_take_a_weight():
    (a, first), (b, second) = (planted(rows=200, categories=0, seed=seed) for seed in (0, 1))
    frame = pd.DataFrame({"a": a.to_numpy().tolist(), "b": b.to_numpy().tolist()})
    for name, truth in (("a", first), ("b", second)):
        found = fit(frame.to_parquet(), k=3, columns={name: {"weight": 4}})
        assert ari(truth, found.labels_) > 0.95
    good, bad = found.model_.assign([frame.iloc[0].to_dict(), {"a": [1, 2], "b": None}])
    assert (good["cluster"], "6 numbers" in bad["error"]["message"]) == (found.labels_[0], True)


def test_images_come_out_upright_and_as_they_look():
    def seen(image, form="PNG", **options):
        return np.asarray(decode_image(media.encoded(image, form, **options), 32, Limits()))

    turned = Image.Exif()
    turned[0x0112] = 6
    assert seen(Image.new("RGBA", (4, 4), (0, 0, 0, 0))).min() == 255
    assert seen(Image.fromarray(np.full((4, 4), 32896, np.uint16))).mean() == 128
    assert seen(Image.new("RGB", (8, 4)), "JPEG", exif=turned).shape == (8, 4, 3)


def test_stereo_sounds_as_mono_does_and_long_clips_are_sampled_throughout():
    signal = media.samples(0, RANDOM)
    assert decode_audio(media.wav(signal, 2), Limits()) == pytest.approx(
        decode_audio(media.wav(signal), Limits()), abs=1e-4
    )
    assert (
        len(decode_frames(media.clip(0, RANDOM, sound=False, frames=60, rate=2), 8, 32, Limits()))
        == 8
    )


def test_oversized_media_and_playlists_are_refused(tmp_path):
    (private := tmp_path / "private.wav").write_bytes(media.wav(media.samples(0, RANDOM)))
    with pytest.raises(PeakmixError, match="limit is 99"):
        decode_image(media.encoded(Image.new("L", (10, 10))), 32, Limits(max_image_pixels=99))
    with pytest.raises(PeakmixError, match="longer than"):
        decode_audio(private.read_bytes(), Limits(max_clip_seconds=0.1))
    for playlist in (
        f"#EXTM3U\n#EXTINF:1,\n{private}\n#EXT-X-ENDLIST",
        f"ffconcat version 1.0\nfile {private}",
    ):
        with pytest.raises(PeakmixError, match="playlist"):
            decode_audio(playlist.encode(), Limits())


def test_nothing_outside_the_upload_is_opened(tmp_path):
    files, table, _ = media.collection(["image"])
    (outside := tmp_path / "outside.png").write_bytes(files[table[0]["image"]])
    table[0]["image"], table[1]["image"] = str(outside), f"../../{outside}"
    found = fit(media.zipped(media.with_table(files, table)), features="raw")
    assert found.warnings_[-1].message.count("outside the zip") == 2
    assert "never opened" in found.model_.assign([{"image": str(outside)}])[0]["error"]["message"]


def test_unsafe_archives_are_refused():
    link = zipfile.ZipInfo("a.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    for name, words in (("../a.png", "outside"), ("/a.png", "outside"), (link, "link")):
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            archive.writestr(name, "x")
        with pytest.raises(PeakmixError, match=words):
            look(out.getvalue())


def test_an_encoder_that_cannot_be_loaded_names_raw(monkeypatch, tmp_path):
    monkeypatch.setenv("PEAKMIX_TEXT_ENCODER", str(tmp_path))
    with pytest.raises(PeakmixError, match='"raw"'):
        fit(pd.DataFrame(media.collection(["text"])[1]))


def test_images_on_a_plain_ground_count_as_distinct_rows_in_any_order():
    files, table, _ = media.collection(["image"])
    first, second = (
        fit(media.zipped(media.with_table(files, rows)), features="raw", k=6).labels_
        for rows in (table, table[::-1])
    )
    assert first.tolist() == second[::-1].tolist()


def test_dozens_of_fine_topics_within_a_few_broad_ones_are_a_view():
    random, topics = np.random.default_rng(0), np.arange(1200) % 40
    broad, fine = random.normal(size=(4, 128)), random.normal(size=(40, 128))
    vectors = broad[topics % 4] + 0.7 * fine[topics] + 1.2 * random.normal(size=(1200, 128))
    frame = pd.DataFrame({"v": list(vectors)}).to_parquet()
    first = fit(frame)
    assert ari(topics % 4, first.labels_) > 0.95
    assert ari(topics, fit(frame, view=first.clusters_.views[-1].id).labels_) > 0.9
