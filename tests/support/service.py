"""Real Peakmix processes on free loopback ports. The benchmarks use these too."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

from peakmix import Client

PEAKMIX = str(Path(sys.executable).with_name("peakmix"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=120):
    """The condition's first true value. The limit only stops a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError, ConnectionError):
            if value := condition():
                return value
        time.sleep(0.03)
    raise TimeoutError("the condition never held")


class Process:
    def __init__(self, command, log, environment=None, **popen):
        self.command, self.log, self.popen = list(map(str, command)), Path(log), popen
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("PEAKMIX_")
        }
        self.environment = inherited | {
            name: str(value) for name, value in (environment or {}).items()
        }
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self._offset = log.tell()
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.popen,
            )

    def output(self):
        """Since it was last started."""
        return self.log.read_bytes()[self._offset :].decode(errors="replace")

    def events(self, message):
        lines = (
            line
            for line in self.output().splitlines(keepends=True)
            if line.endswith("}\n") and line[0] == "{"
        )
        return [event for event in map(json.loads, lines) if event["message"] == message]

    def wait_for(self, words):
        until(lambda: words in self.output() or self.process.poll() is not None)
        assert words in self.output(), self.output()
        return self

    def family(self):
        with contextlib.suppress(psutil.Error):
            own = psutil.Process(self.process.pid)
            return [own, *own.children(recursive=True)]
        return []

    def trainer(self):
        """The training process of the worker that this is, or that this runs."""
        for member in self.family():
            with contextlib.suppress(psutil.Error):
                if (
                    "--multiprocessing-fork" in member.cmdline()
                    and "worker" in member.parent().cmdline()
                ):
                    return member
        return None

    @contextlib.contextmanager
    def frozen(self):
        """With all its children."""
        family = self.family()
        try:
            for member in family:
                with contextlib.suppress(psutil.Error):
                    member.suspend()
            yield
        finally:
            for member in family:
                with contextlib.suppress(psutil.Error):
                    member.resume()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        family = self.family() if self.process.poll() is None else []
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        for member in family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        return self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


class Service(Process):
    """`peakmix serve` or `peakmix api`."""

    def __init__(
        self, folder, environment=None, command="serve", arguments=(), program=PEAKMIX, **popen
    ):
        port = free_port()
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.url, self.data = f"http://127.0.0.1:{port}", Path(folder) / "data"
        self.client = Client(self.url)
        self.http = self.client.http
        line = [program, command, "--port", port, "--data-dir", self.data, *arguments]
        super().__init__(line, Path(folder) / f"{port}.log", environment, **popen)

    def start(self):
        super().start()
        self.wait_for('"listening"')
        if (file := self.data / "api-key").exists():
            self.http.headers["Authorization"] = f"Bearer {file.read_text().strip()}"

    def warm(self, workers=1):
        until(lambda: self.http.get("/ready").json().get("workers", 0) >= workers)
        return self

    def restart(self):
        self.stop()
        self.start()

    def keys(self, *arguments):
        line = [PEAKMIX, "keys", *arguments, "--data-dir", self.data]
        return subprocess.run(
            line, env=self.environment, check=True, capture_output=True, text=True
        ).stdout.strip()


def start_worker(folder, environment):
    return Process(
        [PEAKMIX, "worker", "--data-dir", Path(folder) / "data"],
        Path(folder) / f"worker-{time.time_ns()}.log",
        environment,
    )
