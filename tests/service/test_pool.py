"""The processes that do the API's slow calls."""

import asyncio
import os
import signal
import time

import psutil
import pytest

from app.pool import Pool
from peakmix import PeakmixError
from tests.support.service import until


@pytest.mark.parametrize(
    ("call", "code", "replaced"),
    [
        ((time.sleep, 600), "deadline_exceeded", True),
        ((signal.raise_signal, signal.SIGKILL), "call_failed", True),
        ((int, "a secret cell"), "call_failed", False),
    ],
)
def test_a_call_that_goes_wrong_leaves_a_pool_that_works(call, code, replaced):
    async def run(pool):
        before = await pool.call(os.getpid)
        with pytest.raises(PeakmixError) as caught:
            await pool.call(*call)
        assert (caught.value.code, "secret" in caught.value.message) == (code, False)
        assert (await pool.call(os.getpid) != before) == replaced
        until(lambda: psutil.pid_exists(before) != replaced)

    try:
        asyncio.run(run(pool := Pool(1, seconds=8)))
    finally:
        pool.close()
