"""The files of Stata, SPSS and SAS."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from peakmix.errors import PeakmixError
from peakmix.formats.arrow import plain_block
from peakmix.formats.cells import spell
from peakmix.formats.frames import arrow_blocks
from peakmix.formats.source import Source, block_rows
from peakmix.formats.terms import Terms

_LEAST_LABELLED = 0.9  # a scale with words at its ends alone is still a scale


def _read(package: str, function: str, path: Path, terms: Terms) -> Source:
    import pyreadstat  # seldom needed

    def blocks() -> Iterator[pa.RecordBatch]:
        read = partial(getattr(pyreadstat, function), str(path), output_format="dict")
        try:
            about = read(metadataonly=True)[1]
            terms.limits.check_columns(about.number_columns)
            terms.limits.check_rows(about.number_rows or 0)
            named: dict[str, Mapping[Any, str]] | None = None
            for start in count(0, step := block_rows(about.number_columns)):
                columns = read(row_offset=start, row_limit=step)[0]
                named = _labels(columns, about.variable_value_labels) if named is None else named
                columns |= {n: [own.get(c, c) for c in columns[n]] for n, own in named.items()}
                (block,) = arrow_blocks(columns, terms.limits)
                yield plain_block(block)
                if len(block) < step:
                    return
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            message = f"The {package} file cannot be read: {error}. Export it as CSV."
            raise PeakmixError("unreadable_file", message) from None

    return Source(package.lower(), blocks(), terms.given)


def _labels(
    columns: Mapping[str, list[Any]], labels: Mapping[str, Mapping[Any, str]]
) -> dict[str, Mapping[Any, str]]:
    """Of the columns whose numbers are only codes for words."""

    def are_codes(name: str) -> bool:
        known = [cell for cell in columns[name] if spell(cell)]
        return sum(cell in labels[name] for cell in known) >= _LEAST_LABELLED * len(known)

    return {name: own for name, own in labels.items() if are_codes(name)}


read_stata = partial(_read, "Stata", "read_dta")
read_spss = partial(_read, "SPSS", "read_sav")
read_sas = partial(_read, "SAS", "read_sas7bdat")
read_sas_transport = partial(_read, "SAS", "read_xport")
