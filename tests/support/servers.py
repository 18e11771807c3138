"""Redis, PostgreSQL and an S3 stand-in, from the installed programs."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import psycopg

from tests.support.service import Process, free_port, until


def program(name):
    """Skips the test if it is absent, except in CI, where that is a failure."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := str(debian[-1]) if debian else shutil.which(name):
        return found
    import pytest

    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


class Redis(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        line = [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            port,
            "--save",
            "",
            "--dir",
            folder,
        ]
        super().__init__(line, Path(folder) / "redis.log")

    def start(self):
        super().start()
        self.wait_for("Ready to accept")


class Postgres(Process):
    def __init__(self, password=None):
        server, self.port = program("postgres"), free_port()
        self.folder, self.password = Path(tempfile.mkdtemp()), password or secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if user:
            shutil.chown(self.folder, "nobody")
        data = self.folder / "data"
        subprocess.run(
            [
                program("initdb"),
                "-D",
                data,
                "-U",
                "peakmix",
                "-A",
                "scram-sha-256",
                "-E",
                "UTF8",
                "--no-sync",
                "--no-locale",
                "--pwfile",
                self.folder / "password",
            ],
            check=True,
            capture_output=True,
            cwd=self.folder,
            **user,
        )
        line = [server, "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", self.folder]
        super().__init__(line, self.folder / "log", cwd=self.folder, **user)

    def start(self):
        super().start()
        self.wait_for("ready to accept connections")

    def new_database(self, name=None):
        name, root = (
            name or f"db{secrets.token_hex(4)}",
            f"postgresql://peakmix:{self.password}@127.0.0.1:{self.port}",
        )
        with psycopg.connect(f"{root}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{root}/{name}"

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # does not wait for clients to leave
        return self.process.wait()

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class S3(Process):
    def __init__(self, folder):
        url = f"http://127.0.0.1:{(port := free_port())}"
        super().__init__(
            [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port],
            Path(folder) / "s3.log",
        )
        until(lambda: httpx.put(f"{url}/peakmix").is_success)
        self.settings = {
            "PEAKMIX_STORAGE_URL": "s3://peakmix/blobs",
            "AWS_ENDPOINT": url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
        }
