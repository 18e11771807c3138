"""What must not be kept: damaged models, ignored columns, and whatever was deleted."""

import numpy as np
import pandas as pd
import pytest

import peakmix
from peakmix import PeakmixError
from peakmix.model.model import Model
from tests.support.data import QUICK, ROOT, fit, records
from tests.support.planted import planted
from tests.support.service import Service, until

FRAME = planted(rows=200)[0]
PRIVATE = {
    "diagnosis": ["zq-flu", "zq-gout", "zq-größe"],
    "dose": ["12", "7", "30", "41", "5", "8", "9", "11", "14", "16", "22", "zq-refused"],
    "drugs": ["zq-a, zq-b", "zq-b", "zq-c, zq-a", "zq-b, zq-c, zq-a", "zq-a"],
}
WITH_PRIVATE = FRAME.assign(**{name: np.resize(cells, 200) for name, cells in PRIVATE.items()})


def test_a_model_with_any_damaged_byte_is_refused_or_unchanged():
    stored = fit(FRAME, params=QUICK).model_.stored
    whole, random, refused = stored.to_bytes(), np.random.default_rng(0), 0
    marks = [whole.index(word) + off for word in (b'"peakmix":"', b'"sha256"') for off in range(13)]
    for at in [*marks, *range(8), *random.integers(len(whole), size=300)]:
        damaged = bytearray(whole)
        damaged[at] ^= 1 << random.integers(8)
        try:
            assert Model.from_bytes(bytes(damaged)).fingerprint() == stored.fingerprint()
        except PeakmixError:
            refused += 1
    assert refused > 320


def test_the_service_neither_scores_with_a_damaged_model_nor_names_it(service, client):
    job = client.fit(FRAME, params=QUICK)["id"]
    (path,) = service.data.glob(f"blobs/jobs/{job}/*/model.safetensors")
    path.write_bytes(path.read_bytes()[:-9] + b"\x55" * 9)
    for attempt in (
        lambda: client.assign(records(FRAME[:1]), job_id=job),
        lambda: client.name_model("damaged", job),
        lambda: client.batch(FRAME, job_id=job),
        lambda: peakmix.load(path),
    ):
        with pytest.raises(PeakmixError, match="damaged"):
            attempt()
    assert service.http.get("/models/damaged").status_code == 404


def test_a_model_holds_nothing_of_an_ignored_column(service, client, tmp_path):
    lines = pd.read_csv(ROOT / "examples" / "purchases-march.csv", nrows=200)
    typed = {"dose": {"type": "numeric"}, "diagnosis": {"levels": PRIVATE["diagnosis"]}}
    for frame, options in [
        (WITH_PRIVATE, {"columns": typed}),
        (lines.join(WITH_PRIVATE[list(PRIVATE)]), {"group_by": {"key": "customer"}}),
    ]:
        data = frame.to_csv(index=False).encode("cp1252")
        job = client.fit(data, ignore=list(PRIVATE), params=QUICK, **options)
        assert "größe" in job["table"]["encoding_sample"]
        client.download_model(simple := client.simplify(job["id"])["id"], tmp_path / "service")
        fit(data, ignore=list(PRIVATE), params=QUICK, **options).model_.save(tmp_path / "own")
        stored = (service.data.glob(f"blobs/jobs/{each}/*/model.*") for each in (job["id"], simple))
        for path in [*tmp_path.iterdir(), *map(next, stored)]:
            assert b"zq-" not in path.read_bytes(), path


def holding(word, *folders):
    """A file may go while it is looked at."""
    found = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            found += [path] * (word in path.read_bytes())
        except OSError:
            continue
    return found


def test_no_file_holds_a_deleted_jobs_cells_even_after_a_kill(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with Service(tmp_path, {"TMPDIR": temporary, "PEAKMIX_LEASE_SECONDS": 3}) as service:
        client, data = service.client, WITH_PRIVATE.to_csv(index=False).encode()
        kept, job = client.fit(FRAME, params=QUICK)["id"], client.fit(data, params=QUICK)["id"]
        client.rename(job, 0, "zq-named")
        batch = client.batch(data, job_id=job)["id"]
        assert holding(b"zq-", service.data / "blobs")
        client.delete(job)
        until(lambda: not holding(b"zq-", service.data, temporary), seconds=10)
        assert service.http.get(f"/batches/{batch}").status_code == 404

        job = client.submit(data, params={"steps": 100_000})["id"]
        until(lambda: holding(b"zq-", temporary))
        with service.frozen():
            for member in service.family():
                member.kill()
        service.process.wait()
        service.start()
        client.delete(job)
        until(lambda: not holding(b"zq-", service.data, temporary))
        assert client.assign(records(FRAME[:1]), job_id=kept)
