"""The connection, the clock and the migrations, alike on SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from models_store.settings import Settings
from peakmix.errors import PeakmixError

_ADVISORY_LOCK = 0x7065616B  # any number that no other program uses; this one spells `peak`
_LEAST_SQLITE = 3, 35  # for RETURNING
_PATIENCE_SECONDS = 5  # every statement here takes milliseconds
Engine = sa.Engine
UNREACHABLE = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)


class Now(FunctionElement[float]):
    """One clock for every machine."""

    type = sa.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"


class _Impatient(psycopg.Connection[Any]):
    """A frozen server still takes packets, so no timeout of libpq's would ever end the wait."""

    patience: float | None = _PATIENCE_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        started = time.monotonic()
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except Exception as error:
            if not self.patience or time.monotonic() - started < self.patience:
                raise
            self.pgconn.finish()
            raise psycopg.OperationalError("The database does not answer.") from error


def sqlite_file(settings: Settings) -> Path | None:
    """Where the database is, if it is the one in the data folder."""
    return None if settings.database_url else settings.data_dir.resolve() / "peakmix.db"


def connect(settings: Settings) -> sa.Engine:
    """To SQLite in the data folder, unless the settings name a database."""
    if file := sqlite_file(settings):
        return _to_sqlite(sa.URL.create("sqlite", database=str(settings.folder / file.name)))
    url = sa.make_url(settings.database_url)
    return _to_sqlite(url) if url.get_backend_name() == "sqlite" else _to_postgresql(url, settings)


def _to_sqlite(url: sa.URL) -> sa.Engine:
    if sqlite3.sqlite_version_info < _LEAST_SQLITE:
        message = (
            f"This Python has SQLite {sqlite3.sqlite_version}, and Peakmix needs 3.35 or later. "
            "Use a newer Python, or set PEAKMIX_DATABASE_URL to a PostgreSQL database."
        )
        raise PeakmixError("invalid_settings", message)
    engine = sa.create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)
    sa.event.listen(engine, "connect", lambda own, _: own.execute("PRAGMA secure_delete=ON"))
    with FileLock(f"{url.database}.lock"), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    return engine


def _to_postgresql(url: sa.URL, settings: Settings) -> sa.Engine:
    """Nothing is set or prepared for a session, so that PgBouncer may pool by transaction."""
    if settings.database_password_file and not url.password:
        url = url.set(password=settings.database_password_file.read_text().strip())
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg", query={"connect_timeout": "5", **url.query}),
        connect_args={"prepare_threshold": None},
        pool_pre_ping=True,
        pool_timeout=_PATIENCE_SECONDS,
        hide_parameters=True,
    )
    # A frozen process must not hold its row locks for longer than its lease.
    longest = int(max(settings.lease_seconds, 5) * 1000)
    idle = f"SET LOCAL idle_in_transaction_session_timeout={longest}"
    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(idle))
    sa.event.listen(
        engine, "do_connect", lambda _, __, given, named: _Impatient.connect(*given, **named)
    )
    return engine


def forget_deleted(engine: sa.Engine) -> bool:
    """Empty SQLite's log, which still has deleted rows. False if a reader is in the way."""
    if engine.dialect.name != "sqlite":
        return True
    with engine.connect() as connection:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]


@contextmanager
def exclusive(engine: sa.Engine, patient: bool = False) -> Iterator[sa.Connection]:
    """A transaction that no other exclusive one overlaps, in any process.

    A `patient` one may take any time, on a connection that is not used again.
    """
    with engine.begin() as connection:
        if patient and isinstance(own := connection.connection.driver_connection, _Impatient):
            own.patience = None
            connection.detach()
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        yield connection


def migrate(engine: sa.Engine) -> None:
    """Bring the tables up to date. Any number of processes may try at once."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option(
        "script_location", str(Path(__file__).parent / "migrations").replace("%", "%%")
    )
    with exclusive(engine, patient=True) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
