"""Run a query on a frame, in a real database. The benchmarks use these too."""

import sqlite3
from contextlib import closing, contextmanager

import duckdb
import pandas as pd
import psycopg
from psycopg import sql

ENGINES = ["sqlite", "postgres", "duckdb"]
_POSTGRES_TYPES = {"f": "float8", "i": "bigint", "b": "boolean", "M": "timestamp"}


def run_query(dialect, query, frame, table="people", postgres=None):
    """The columns keep the frame's types, as a loader would give them."""
    with loaded(dialect, frame, table, postgres) as connection:
        cursor = connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])


@contextmanager
def loaded(dialect, frame, table, postgres=None):
    """A connection, whose time zone is not UTC."""
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            frame.to_sql(table, connection, index=False)
            yield connection
    elif dialect == "duckdb":
        with duckdb.connect() as connection:
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
            connection.register("given", frame)
            name = table.replace('"', '""')
            yield connection.execute(f'CREATE TABLE "{name}" AS SELECT * FROM given')
    else:
        with psycopg.connect(postgres) as connection:
            _copy(connection, frame, sql.Identifier(table))
            yield connection


def _copy(connection, frame, table):
    columns = sql.SQL(", ").join(
        sql.Identifier(name) + sql.SQL(" " + _POSTGRES_TYPES.get(kind.kind, "text"))
        for name, kind in frame.dtypes.items()
    )
    connection.execute("SET TIME ZONE 'Asia/Tokyo'")
    connection.execute(sql.SQL("CREATE TEMPORARY TABLE {} ({})").format(table, columns))
    with connection.cursor().copy(sql.SQL("COPY {} FROM STDIN").format(table)) as copy:
        for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
            copy.write_row(row)
    connection.execute(sql.SQL("ANALYZE {}").format(table))
