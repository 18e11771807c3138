"""Media over HTTP, and the pretrained encoders, which are fetched from the hub."""

import io
import shutil

import av
import numpy as np
import pytest
import torch
from PIL import Image

from models_store.settings import Settings
from models_store.store import Store
from peakmix.media.pretrained import encode_images, encode_sounds, encode_texts
from tests.support import media
from tests.support.data import codes
from tests.support.devices import DEVICES
from tests.support.service import Service

RANDOM = np.random.default_rng(0)


def test_a_zip_from_a_mac_with_awkward_files_ends_well(client):
    files, table, _ = media.collection(["image", "audio", "video"], rows=30)
    files["image/001.png"] = files["image/001.png"][:90]
    files["audio/002.wav"] = media.wav(media.samples(2, RANDOM), channels=2)
    files["audio/003.wav"] = media.wav(np.zeros(2000))
    files["video/004.mp4"] = media.clip(1, RANDOM, sound=False)
    table[5]["audio"] = "audio/absent.wav"
    clutter = {"__MACOSX/export/._records.csv": "\0", "export/.DS_Store": "\0"}
    job = client.fit(
        media.zipped(media.with_table(files, table, "export/") | clutter), features="raw"
    )
    assert sorted((each["row"], each["file"]) for each in job["unusable"]) == [
        (2, "image/001.png"),
        (6, "audio/absent.wav"),
    ]
    assert (job["options"]["k"], codes(job["warnings"])) == (3, ["unused_files", "unusable_files"])

    row = client.clusters(job["id"])["clusters"][0]["examples"][0]
    image, audio, video = (
        client.http.get(f"/jobs/{job['id']}/examples/{row}?column={name}").content
        for name in table[0]
    )
    assert Image.open(io.BytesIO(image)).format == "JPEG"
    assert (
        av.open(io.BytesIO(audio)).duration
        > 0
        < len(list(av.open(io.BytesIO(video)).decode(video=0)))
    )
    batch = client.batch(media.zipped(media.with_table(files, table)), job_id=job["id"])
    assert batch["refused"] == 2
    recut = client.recut(job["id"], 2)["id"]
    assert client.http.get(
        f"/jobs/{recut}/examples/{client.clusters(recut)['clusters'][1]['examples'][0]}"
    ).is_success


def test_a_record_is_scored_after_a_restart_with_no_hub(tmp_path, encoders, monkeypatch):
    files, table, _ = media.collection(["image", "text", "video"], rows=18)
    record = media.as_record(files, table[4])
    with Service(
        tmp_path,
        {"PEAKMIX_ENCODER_CACHE": encoders["text"].parent},
    ) as service:
        job = service.client.fit(media.zipped(media.with_table(files, table)))["id"]
    offline = {
        "PEAKMIX_ENCODER_CACHE": tmp_path / "b",
        "HF_HOME": tmp_path / "c",
        "HF_HUB_OFFLINE": 1,
    }
    with Service(tmp_path, offline, "api") as service:
        (answer,) = service.client.assign([record], job_id=job)
        label = service.client.labels(job).to_pylist()[4]
        assert (answer["cluster"], answer["distance"]) == (
            label["cluster"],
            pytest.approx(label["distance"], abs=1e-3),
        )
        assert service.client.clusters(job)["k"] == 3
        assert "facebook/dinov2-small" in service.http.get("/encoders").json()["encoders"]
    shutil.rmtree(tmp_path / "b")
    with monkeypatch.context() as patch:
        patch.setenv("PEAKMIX_ENCODER_CACHE", str(tmp_path / "b"))
        patch.setattr("huggingface_hub.snapshot_download", None)
        library = Store(Settings(data_dir=service.data)).encoders
        assert library.folder(library.pin("text")).name == encoders["text"].name
    with Service(tmp_path, offline | {"PEAKMIX_MAX_CALL_SECONDS": 0.05}, "api") as service:
        assert (
            service.http.post("/assign", json={"job_id": job, "records": [record]}).json()["code"]
            == "deadline_exceeded"
        )


def test_all_of_a_long_text_counts(encoders):
    opening = "The committee met on Tuesday to discuss the matter. " * 60
    fruit, cars = (
        "Apples and pears ripen in the orchard. " * 150,
        "Diesel trucks need new brakes. " * 150,
    )
    a, b, ending = encode_texts(encoders["text"], [opening + fruit, opening + cars, fruit], "cpu")
    assert a @ ending > b @ ending + 0.3


@pytest.mark.parametrize("device", DEVICES)
def test_a_record_has_one_vector_on_any_device_and_in_any_mode(encoders, device):
    texts = [media.sentence(kind, RANDOM) for kind in range(3)]
    images = [media.drawing(kind, RANDOM) for kind in range(3)]
    sounds = [media.samples(kind, RANDOM) for kind in range(3)]

    def vectors(where):
        return (
            encode_texts(encoders["text"], texts, where),
            encode_images(encoders["image"], images, 168, where),
            encode_sounds(encoders["audio"], sounds, 3700, where),
        )

    with torch.autocast(device):
        found = vectors(device)
    assert np.abs(np.hstack(found) - np.hstack(vectors("cpu"))).max() < 1e-5
