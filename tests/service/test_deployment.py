"""The compose file's commands as plain processes; S3; the built package; a stored release."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from models_store.blobs import Blobs
from models_store.database import connect, migrate
from models_store.settings import Settings
from models_store.store import Store
from models_store.tables import metadata
from peakmix import Client, PeakmixError
from tests.support.data import APPLICANTS, QUICK, ROOT, clusters_of, records
from tests.support.servers import S3, PgBouncer, Postgres, Redis, program
from tests.support.service import Process, Service, free_port, start_worker, until
from worker.broker import Broker

ROWS = records(pd.read_csv(APPLICANTS))


def run(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def completes_a_job(client):
    job = client.fit(APPLICANTS, params=QUICK)["id"]
    assert (
        clusters_of(client.assign(ROWS, job_id=job)).tolist()
        == client.labels(job)["cluster"].to_pylist()
    )
    return job


def test_the_compose_file_is_valid_and_its_commands_work_together(tmp_path):
    plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    compose = ["docker", "compose"] if plugin else [program("docker-compose")]
    for name in ("docker-compose.yml", "compose.env"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "peakmix.env").write_text("PEAKMIX_BROKER_URL=redis://redis:6379/3\n")
    services = json.loads(
        run(*compose, "--profile", "gpu", "config", "--format", "json", cwd=tmp_path)
    )["services"]
    assert [name for name, each in services.items() if "ports" in each] == ["api"]
    assert services["gpu-worker"]["deploy"]["resources"]["reservations"]["devices"]
    (tmp_path / "secrets").mkdir()
    port = free_port()
    places = {f"/{name}": f"{tmp_path}/{name}" for name in ("secrets", "blobs", "data")} | {
        "8000": str(port),
        "0.0.0.0": "127.0.0.1",
    }

    def here(text):
        return re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], text)

    def line(words):
        return [Path(sys.executable).with_name(words[0]), *map(here, words[1:])]

    run(*line(services["secrets"]["command"]))
    with ExitStack() as exits:
        postgres = exits.enter_context(Postgres((tmp_path / "secrets" / "postgres").read_text()))
        postgres.new_database("peakmix")
        places["postgres:5432"] = f"127.0.0.1:{postgres.port}"
        places["redis://redis:6379/3"] = exits.enter_context(Redis(tmp_path)).url
        for name, words in (("api", "listening"), ("worker", "worker ready")):
            settings = {key: here(value) for key, value in services[name]["environment"].items()}
            process = exits.enter_context(
                Process(line(services[name]["command"]), tmp_path / f"{name}.log", settings)
            )
            check = line(services[name]["healthcheck"]["test"][1:])
            process.wait_for(words)
            until(
                lambda check=check, process=process: (
                    not subprocess.run(check, env=process.environment).returncode
                )
            )
        completes_a_job(
            Client(f"http://127.0.0.1:{port}", (tmp_path / "data" / "api-key").read_text().strip())
        )


def test_with_s3_and_pgbouncer_no_disk_is_shared_and_an_outage_fails_no_job(tmp_path, postgres):
    with ExitStack() as exits:
        s3, redis = exits.enter_context(S3(tmp_path)), exits.enter_context(Redis(tmp_path))
        settings = s3.settings | {
            "PEAKMIX_DATABASE_URL": exits.enter_context(PgBouncer(postgres)).url,
            "PEAKMIX_BROKER_URL": redis.url,
            "PEAKMIX_LEASE_SECONDS": 3,
        }
        api = exits.enter_context(Service(tmp_path, settings, "api"))
        waiting = [api.client.submit(APPLICANTS, params=QUICK)["id"] for _ in range(2)]
        s3.relay.cut()
        (tmp_path / "elsewhere").mkdir()
        worker = exits.enter_context(start_worker(tmp_path / "elsewhere", settings))
        assert until(lambda: worker.events("job left"))[0]["ending"] == "OutageError"
        s3.relay.mend()
        assert [api.client.wait(each)["attempts"] for each in waiting] == [2, 1]
        store = Store(
            Settings(database_url=settings["PEAKMIX_DATABASE_URL"], data_dir=tmp_path / "own")
        )
        assert store.jobs.get("default", waiting[0]).failures == 0
        job = completes_a_job(client := api.client)
        assert (
            len(api.http.get(f"/jobs/{client.recut(job, 2)['id']}/labels").text.splitlines())
            == 1201
        )
        assert client.batch(APPLICANTS, job_id=job)["rows"] == 1200
        assert api.http.get(f"/jobs/{job}/map").is_success
        listing = f"{settings['AWS_ENDPOINT']}/peakmix?list-type=2"
        assert job in api.http.get(listing).text
        client.delete(job)
        assert job not in api.http.get(listing).text
        assert [path.name for path in api.data.iterdir()] == ["api-key"]
        assert not (tmp_path / "elsewhere" / "data").exists()


def test_a_read_from_s3_may_take_longer_than_any_one_request(tmp_path, monkeypatch):
    with S3(tmp_path) as s3:
        for name, value in (s3.settings | {"AWS_TIMEOUT": "3s"}).items():
            monkeypatch.setenv(name, value)
        (blobs := Blobs(Settings())).put("large", content := os.urandom(32 << 20))
        s3.relay.speed = 8 << 20
        assert blobs.get("large") == content


def test_a_urls_own_options_reach_postgresql(postgres):
    url = postgres.new_database() + "?options=-c%20statement_timeout%3D7s"
    with connect(Settings(database_url=url)).connect() as connection:
        shown = ("statement_timeout", "idle_in_transaction_session_timeout")
        assert [connection.exec_driver_sql(f"SHOW {name}").scalar() for name in shown] == [
            "7s",
            "30s",
        ]


def test_rediss_checks_the_certificate_and_its_name(tmp_path):
    certificate, key = tmp_path / "certificate", tmp_path / "key"
    run(
        program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
        "-addext", "subjectAltName=DNS:localhost", "-out", certificate, "-keyout", key,
    )  # fmt: skip

    def check(url):
        Broker(Store(Settings(data_dir=tmp_path, broker_url=url))).check()

    with Redis(tmp_path, certificate, key) as server:
        named, trusted = (
            server.url.replace("127.0.0.1", "localhost"),
            f"?ssl_ca_certs={certificate}",
        )
        check(named + trusted)
        check(f"{server.url}?ssl_cert_reqs=none")
        for url in (named, server.url + trusted):
            with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED"):
                check(url)


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(PeakmixError, match=r"needs 3\.35"):
        connect(Settings(data_dir=tmp_path))


def test_importing_the_library_leaves_pillows_limit_alone():
    script = "import PIL.Image as i, peakmix.media.images; print(i.MAX_IMAGE_PIXELS)"
    assert run(sys.executable, "-c", script).strip().isdigit()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_serves_outside_the_checkout(tmp_path, source):
    """The new environment borrows this one's dependencies, but not its editable Peakmix."""
    python, target = tmp_path / "env" / "bin" / "python", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", target)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert str(tmp_path) in run(python, "-c", "import app; print(app.__file__)", cwd=tmp_path)
    for name in ("app", "worker"):  # the user's own
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    others = {"CELERY_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}
    others |= {"PYTHONPATH": tmp_path} if source == "wheel" else {}
    folder = tmp_path / "100%25 sure? #1"
    with Service(folder, others, program=python.with_name("peakmix"), cwd=tmp_path) as service:
        service.wait_for("worker ready")
        assert service.client.rules(completes_a_job(service.client))["fidelity"] > 0.8
        assert service.http.get("/ready").json()["broker"]
        assert [path.name for path in tmp_path.glob("100*")] == [folder.name]
        assert service.http.get("/static/vendor/d3.min.js").is_success


def test_the_migrations_make_the_tables_that_the_code_expects(tmp_path, postgres):
    for url in ("", postgres.new_database()):
        migrate(engine := connect(Settings(data_dir=tmp_path, database_url=url)))
        with engine.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.parametrize(
    "release", sorted((ROOT / "tests" / "releases").glob("*.zip")), ids=lambda path: path.stem
)
def test_what_a_release_stored_opens_and_scores_as_before(tmp_path, release):
    zipfile.ZipFile(release).extractall(tmp_path)
    with Service(tmp_path) as service:
        for case in json.loads((tmp_path / "expected.json").read_text()):
            answers = service.client.assign(case["records"], model=case["model"])
            for name in ("cluster", "name", "outlier", "distance"):
                assert [each[name] for each in answers] == pytest.approx(
                    [each[name] for each in case["answers"]], abs=1e-3
                )
            job = service.http.get(f"/models/{case['model']}").json()["job_id"]
            client, (view, *_) = service.client, service.client.clusters(job)["views"]
            assert client.recut(job, 2)["table"] == client.job(job)["table"]
            same = client.recut(job, view=view["id"])["id"]
            assert client.labels(same)["cluster"] == client.labels(job)["cluster"]
            assert client.jobs(limit=1000)["jobs"][-1]["options"]["k"]
            assert "Renamed" in client.http.get(f"/jobs/{job}/report").text
            if case["model"] != "auto":
                continue
            simple = client.clusters(client.simplify(job)["id"])
            assert min(simple["comparison"]["kept"], client.rules(job)["fidelity"]) > 0.9
            assert client.labels(job, include="all")["cluster"] == client.labels(job)["cluster"]
