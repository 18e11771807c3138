"""The little in which the databases differ, beyond what SQLGlot knows."""

import re
from dataclasses import dataclass
from functools import cache

from sqlglot import exp, parse_one

from peakmix.errors import PeakmixError
from peakmix.options import SqlDialect

_PLAIN_NAME = re.compile(r"[\w$-]+")
_LOWER_CASE = re.compile(r"[a-z_][a-z0-9_$]*")
_LONGEST_NAME = 1024  # BigQuery's, which is the longest


@dataclass(frozen=True)
class Dialect:
    """Each template has its operand as `x`, and gives NULL where that cannot be read."""

    name: SqlDialect
    number: str
    seconds: str
    """Since 1970, from ISO 8601 with a zone."""
    floor: str = "FLOOR(x)"
    without: str | None = None
    """The word that leaves columns out of `*`, if there is one."""
    fence: str = ""
    """Ends a subquery that must not be merged into the next, which would repeat all its work."""

    def call(self, template: str, operand: exp.Expr) -> exp.Expr:
        """One of its templates, around an expression."""
        return _parsed(template, self.name).transform(
            lambda node: operand.copy() if isinstance(node, exp.Column) else node
        )

    def identifier(self, name: str) -> exp.Identifier:
        """Always quoted. Snowflake stores in capitals a name that was written with no quotes."""
        plain = self.name == "snowflake" and _LOWER_CASE.fullmatch(name)
        return exp.to_identifier(name.upper() if plain else name, quoted=True)

    def table(self, name: str) -> exp.Table:
        """Dots part a schema from a table, where all parts are plain names."""
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            message = f"`table` must be a name on one line, of 1 to {_LONGEST_NAME:,} characters."
            raise PeakmixError("invalid_request", message)
        parts = name.split(".")
        parts = parts if len(parts) <= 3 and all(map(_PLAIN_NAME.fullmatch, parts)) else [name]
        return exp.Table(
            **dict(zip(("this", "db", "catalog"), map(self.identifier, parts[::-1]), strict=False))
        )

    def text(self, expression: exp.Expr) -> str:
        """As this database spells it."""
        return expression.sql(self.name, copy=False)


@cache
def _parsed(template: str, dialect: str) -> exp.Expr:
    return parse_one(template, read=dialect)


_NUMBER = r"'^ *[-+]?([0-9]{1,99}[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,2})? *$'"
DIALECTS = {
    each.name: each
    for each in (
        Dialect(
            "sqlite",
            # The comparison makes a number of a text only if all of the text is one.
            number="CASE WHEN CAST(x AS INTEGER) = x OR CAST(x AS REAL) = x "
            "THEN CAST(x AS REAL) END",
            seconds="ROUND((JULIANDAY(x) - 2440587.5) * 86400, 3)",
            floor="(CAST(x AS INTEGER) - (x < CAST(x AS INTEGER)))",
            fence="LIMIT -1 OFFSET 0",
        ),
        Dialect(
            "postgres",
            number=f"CASE WHEN CAST(x AS TEXT) ~ {_NUMBER} "
            "THEN CAST(CAST(x AS TEXT) AS FLOAT8) END",
            seconds="CAST(EXTRACT(EPOCH FROM CAST(x AS TIMESTAMPTZ)) AS FLOAT8)",
            fence="OFFSET 0",
        ),
        Dialect(
            "duckdb",
            number="NULLIF(TRY_CAST(x AS DOUBLE), CAST('NaN' AS DOUBLE))",
            seconds="EPOCH(TRY_CAST(x AS TIMESTAMPTZ))",
            without="EXCLUDE",
        ),
        Dialect(
            "bigquery",
            number="IF(IS_NAN(SAFE_CAST(x AS FLOAT64)), NULL, SAFE_CAST(x AS FLOAT64))",
            seconds="UNIX_MILLIS(SAFE_CAST(x AS TIMESTAMP)) / 1000",
            without="EXCEPT",
        ),
        Dialect(
            "snowflake",
            number="NULLIF(TRY_TO_DOUBLE(CAST(x AS VARCHAR)), CAST('NaN' AS DOUBLE))",
            seconds="DATE_PART(EPOCH_MILLISECOND, TRY_TO_TIMESTAMP_TZ(x)) / 1000",
            without="EXCLUDE",
        ),
    )
}
