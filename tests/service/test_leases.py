"""A job's row, with no worker in the way."""

import io

from models_store.database import migrate
from models_store.payloads import PartResult
from models_store.settings import Settings
from models_store.store import Store
from peakmix.options import Options


def test_an_earlier_attempt_cannot_touch_a_job_that_is_running_again(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    migrate(store.engine)
    job = store.jobs.submit("default", "fit", io.BytesIO(b"a"), "a.csv", Options())
    store.leases.release(first := store.leases.claim(gpu=False))
    second = store.leases.claim(gpu=False)
    store.leases.succeed(first, PartResult(tallies=[]))
    assert [store.leases.renew(each, "reading", 0) for each in (first, second)] == [False, True]
    assert store.jobs.get("default", job.id).status == "running"
