"""A worker with a GPU, and one whose GPU has no memory to spare."""

import pytest

from peakmix import PeakmixError
from tests.support.data import APPLICANTS, QUICK
from tests.support.devices import needs_gpu
from tests.support.service import Service

pytestmark = needs_gpu


@pytest.mark.parametrize(("asked", "used"), [("auto", "cuda"), ("cuda", "cuda"), ("cpu", "cpu")])
def test_a_job_and_its_recut_run_where_they_were_asked_to(client, asked, used):
    job = client.fit(APPLICANTS, device=asked, params=QUICK)
    assert job["options"]["device"] == client.recut(job["id"], 3)["options"]["device"] == used


def test_a_worker_whose_gpu_is_full_says_so_and_uses_its_cpu(tmp_path):
    no_room = {"PYTORCH_CUDA_ALLOC_CONF": "per_process_memory_fraction:0.000001"}
    with Service(tmp_path, no_room) as service:
        client = service.warm().client
        assert "out of memory" in service.events("no gpu")[0]["why"]
        assert client.fit(APPLICANTS, params=QUICK)["options"]["device"] == "cpu"
        with pytest.raises(PeakmixError, match="No worker with a GPU"):
            client.submit(APPLICANTS, device="cuda")
