"""What the JSON columns of a job's row hold, beside a fit's options and a batch's report."""

from pydantic import BaseModel

from peakmix.errors import Notice
from peakmix.options import Options
from peakmix.results.table import TableSummary, UnusableFile
from peakmix.scoring.batch import BatchReport
from peakmix.scoring.drift import BatchTally


class FitResult(BaseModel):
    """Of a fit or a re-cut."""

    options: Options
    table: TableSummary
    warnings: list[Notice]
    unusable: list[UnusableFile]


class BatchRead(BaseModel):
    """Of a batch whose parts are still being scored."""

    rows: int
    warnings: list[Notice]
    as_of: str | None = None


class Part(BaseModel):
    """The options of one part of a batch."""

    position: int
    blocks: list[str]
    """The keys of its typed blocks."""


class PartResult(BaseModel):
    """Of one part of a batch."""

    tallies: list[BatchTally]


JobResult = FitResult | BatchRead | PartResult | BatchReport
