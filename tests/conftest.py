import os

# Tests run side by side, each with its own processes.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from peakmix import PeakmixError
from peakmix.runtime.library import EncoderLibrary
from tests.support.servers import Postgres
from tests.support.service import Service

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_encoder_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEAKMIX_ENCODER_CACHE", str(tmp_path_factory.mktemp("encoders")))
        yield


@pytest.fixture(scope="session")
def encoders():
    library = EncoderLibrary()
    try:
        return {kind: library.folder(library.pin(kind)) for kind in ("text", "image", "audio")}
    except PeakmixError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the Hugging Face hub cannot be reached"
        )


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with Service(folder, {"PEAKMIX_ENCODER_CACHE": folder / "encoders"}) as running:
        yield running.warm()


@pytest.fixture(scope="session")
def client(service):
    return service.client


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


def pytest_addoption(parser):
    parser.addoption("--browser", choices=["chromium", "firefox"], default="chromium")
