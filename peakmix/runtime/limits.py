"""Bounds on what a file may hold."""

from pydantic import BaseModel, PositiveFloat, PositiveInt

from peakmix.errors import too_large

GIB = 1 << 30
ROW_BYTES = 64 << 20
"""Of Parquet and JSON Lines: as much as `/assign` takes. No block is much larger either."""


class Limits(BaseModel, frozen=True):
    """Each check raises `limit_exceeded`."""

    max_unpacked_bytes: PositiveInt = 16 * GIB
    max_archive_files: PositiveInt = 500_000
    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 4096
    max_image_pixels: PositiveInt = 100_000_000
    max_clip_seconds: PositiveFloat = 1800

    def check_rows(self, rows: int) -> None:
        """Of a table, so far."""
        if rows > self.max_rows:
            raise too_large(f"The table has more rows than the limit of {self.max_rows:,}.")

    def check_columns(self, columns: int) -> None:
        """Of a table."""
        if columns > self.max_columns:
            raise too_large(
                f"The table has {columns:,} columns; the limit is {self.max_columns:,}."
            )

    def check_whole(self, size: int, what: str, instead: str) -> None:
        """Of a file that is parsed in one piece, into objects many times its size."""
        if size > (most := self.max_unpacked_bytes // 64):
            raise too_large(f"{what} may have {most:,} bytes. Save a larger one as {instead}.")

    def check_row_bytes(self, size: float) -> None:
        """Of one row, unpacked."""
        if size > ROW_BYTES:
            raise too_large(f"A row unpacks to more than the limit of {ROW_BYTES:,} bytes.")

    def check_unpacked(self, size: int) -> None:
        """The bytes that a packed file has given, or says that it will."""
        if size > self.max_unpacked_bytes:
            raise too_large(
                f"The file unpacks past the limit of {self.max_unpacked_bytes:,} bytes."
            )
