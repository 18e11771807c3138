"""Redis, PostgreSQL, PgBouncer, nginx and an S3 stand-in, from the installed programs."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg

from tests.support.service import Process, free_port, until


def program(name):
    """Skips the test if it is absent, except in CI, where that is a failure."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if (
        found := str(debian[-1])
        if debian
        else shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    ):
        return found
    import pytest

    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


class Redis(Process):
    def __init__(self, folder, certificate=None, key=None):
        port = free_port()
        self.url = f"redis{'s' * bool(certificate)}://127.0.0.1:{port}/0"
        secured = ["--port", 0, "--tls-port", port, "--tls-auth-clients", "no"]
        secured += ["--tls-cert-file", certificate, "--tls-key-file", key]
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
        super().__init__(line + secured * bool(certificate), Path(folder) / "redis.log")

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
        self.relay = Relay(port)
        self.settings = {
            "PEAKMIX_STORAGE_URL": "s3://peakmix/blobs",
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.relay.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
        }


class _Unprivileged(Process):
    """From a configuration file in a folder that `nobody` can read."""

    def __init__(self, name, configuration, *flags, **popen):
        self.folder = Path(tempfile.mkdtemp())
        self.folder.chmod(0o755)
        (self.folder / "configuration").write_text(configuration.replace("HERE", str(self.folder)))
        line = [program(name), *flags, self.folder / "configuration"]
        super().__init__(line, self.folder / "log", cwd=self.folder, **popen)
        until(lambda: socket.create_connection(("127.0.0.1", self.port)).close() is None)

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class Nginx(_Unprivileged):
    def __init__(self, target, version):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        configuration = f"""daemon off; pid HERE/pid; events {{}}
            http {{ access_log off; {" ".join(f"{kind}_temp_path HERE/{kind};" for kind in kinds)}
            server {{ listen 127.0.0.1:{self.port};
            location / {{ proxy_pass {target}; proxy_http_version {version}; }} }} }}"""
        super().__init__("nginx", configuration, "-e", "stderr", "-c")


class PgBouncer(_Unprivileged):
    """Pooling by transaction."""

    def __init__(self, postgres):
        self.port, name = free_port(), postgres.new_database().rpartition("/")[2]
        self.url = f"postgresql://peakmix@127.0.0.1:{self.port}/{name}"
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={postgres.port} user=peakmix password={postgres.password}",
            "[pgbouncer]",
            *("listen_addr = 127.0.0.1", f"listen_port = {self.port}", "unix_socket_dir ="),
            *("auth_type = any", "pool_mode = transaction", "server_round_robin = 1"),
        ]
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        super().__init__("pgbouncer", "\n".join(lines), **user)


class Relay:
    """A way to a server that can be cut and mended, or slowed to so many bytes a second."""

    def __init__(self, target_port):
        self.port, self.speed, self._target = free_port(), None, ("127.0.0.1", target_port)
        self.mend()

    def mend(self):
        self._sockets = [socket.create_server(("127.0.0.1", self.port))]
        threading.Thread(target=self._accept, args=(self._sockets,), daemon=True).start()

    def cut(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self, sockets):
        with suppress(OSError):
            while True:
                pair = sockets[0].accept()[0], socket.create_connection(self._target)
                sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
                time.sleep(len(data) / self.speed if self.speed else 0)
            target.shutdown(socket.SHUT_WR)
