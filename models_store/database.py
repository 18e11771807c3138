"""The connection, the clock and the migrations, alike on SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from models_store.settings import Settings

_ADVISORY_LOCK = 0x7065616B  # any number that no other program uses; this one spells `peak`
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


def connect(settings: Settings) -> sa.Engine:
    """To SQLite in the data folder, unless the settings name a database."""
    url = (
        sa.URL.create("sqlite", database=str(settings.folder / "peakmix.db"))
        if not settings.database_url
        else sa.make_url(settings.database_url)
    )
    if url.get_backend_name() == "sqlite":
        engine = sa.create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)
        with FileLock(f"{url.database}.lock"), engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        return engine
    if settings.database_password_file:
        url = url.set(password=settings.database_password_file.read_text().strip())
    # A frozen process must not hold its row locks for longer than its lease.
    idle = f"-c idle_in_transaction_session_timeout={int(max(settings.lease_seconds, 5) * 1000)}"
    return sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 5, "options": idle},
        pool_pre_ping=True,
        hide_parameters=True,
    )


@contextmanager
def exclusive(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction that no other exclusive one overlaps, in any process."""
    with engine.begin() as connection:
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
    with exclusive(engine) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
