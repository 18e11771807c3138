"""Scores as a table of labels, and that table as Parquet and as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from peakmix.columns.base.column import Column, written
from peakmix.errors import quoted
from peakmix.formats.source import unique_names
from peakmix.runtime.arrays import Indexes, Values
from peakmix.scoring.probability import lead_of, probability
from peakmix.scoring.score import Scores
from peakmix.tables.typed import ROW

NO_VALUES = "It has no value in any column that the model was fitted on."
_OWN_NAMES = ["row", "cluster", "distance", "outlier", "error", "probability"]
# What a spreadsheet would run, unless it is a plain number.
_FORMULA = r"^[\s]*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def labels_of_block(
    block: pa.RecordBatch,
    scores: Iterable[Scores],
    features: Sequence[Column],
    identifiers: Sequence[Column],
    blank_rows: bool,
) -> pa.RecordBatch:
    """Row numbers, identifiers and results. An identifier gives way if its name is taken.

    A row with no value at all is refused, unless `blank_rows` are to be labelled. Until the labels
    are `finished`, a cluster is its place in the model, and the last column the row's lead.
    """
    results = pa.concat_batches([_results(part, features, blank_rows) for part in scores])
    names = unique_names([*_OWN_NAMES, *(column.name for column in identifiers)])[len(_OWN_NAMES) :]
    cells = [block[written(column.name)] for column in identifiers]
    return pa.record_batch(
        [block[ROW], *cells, *results.columns], names=["row", *names, *results.schema.names]
    )


def _results(scores: Scores, features: Sequence[Column], blank_rows: bool) -> pa.RecordBatch:
    """A row with an unreadable cell gets an `error` and nothing else."""
    refused, errors = None, pa.nulls(len(scores.cluster), pa.string())
    if scores.unreadable.any() or (scores.blank.any() and not blank_rows):
        faults = np.column_stack([scores.unreadable, scores.blank & (not blank_rows)])
        refused = faults.any(axis=1)
        messages = [f"Column {quoted(each.given_as)} is not {each.expected}." for each in features]
        errors = pa.array([*messages, NO_VALUES]).take(
            pa.array(faults.argmax(axis=1), mask=~refused)
        )
    return pa.record_batch(
        {
            "cluster": pa.array(scores.cluster.astype(np.int32), mask=refused),
            "distance": pa.array(scores.distance.astype(np.float32), mask=refused),
            "outlier": pa.array(scores.outlier, mask=refused),
            "error": errors,
            "probability": pa.array(lead_of(scores.distance, scores.margin), mask=refused),
        }
    )


def with_errors(labels: pa.RecordBatch, rows: Sequence[int], error: str) -> pa.RecordBatch:
    """With a line in its place for each of some `rows` that the block lacks."""
    lines = pa.RecordBatch.from_pylist([{"row": n, "error": error} for n in rows], labels.schema)
    return pa.concat_batches([labels, lines]).sort_by("row")


def finished(labels: pa.RecordBatch, ids: Indexes, odds: Values) -> pa.RecordBatch:
    """With each row's cluster as its id, and its probability. `ids` and `odds` go by place."""
    clusters = labels["cluster"]
    refused = clusters.is_null().to_numpy(zero_copy_only=False) if clusters.null_count else None
    places, lead = (labels[name].fill_null(0).to_numpy() for name in ("cluster", "probability"))
    for name, cells in {
        "cluster": ids.astype(np.int32)[places],
        "probability": probability(odds, places, lead),
    }.items():
        at = labels.schema.get_field_index(name)
        labels = labels.set_column(at, name, pa.array(cells, mask=refused))
    return labels


def with_cluster_names(labels: pa.RecordBatch, names: Mapping[int, str]) -> pa.RecordBatch:
    """As users get them. Names are added last, since they can change after labels are stored."""
    taken = labels.schema.names
    if taken[-1] != "probability":  # those that were stored with format 1 have none
        blank = pa.nulls(len(labels), pa.float64())
        labels = labels.append_column(unique_names([*taken, "probability"])[-1], blank)
    column = unique_names([*taken, "cluster_name" if "name" in taken else "name"])[-1]
    places = pc.index_in(labels["cluster"], pa.array(names.keys(), pa.int32()))
    cells = pa.DictionaryArray.from_arrays(places, pa.array(names.values(), pa.string()))
    return labels.add_column(labels.num_columns - 1, column, cells)


def as_parquet(blocks: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """In chunks. The file passes through the disk, so that memory does not grow with the table."""
    with TemporaryFile(prefix="peakmix-") as file:
        write_parquet(blocks, file)
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


def write_parquet(blocks: Iterable[pa.RecordBatch], target: Path | IO[bytes]) -> None:
    """Block by block, so that memory does not grow with the table."""
    first = next(rest := iter(blocks))
    with pyarrow.parquet.ParquetWriter(
        target, first.schema, use_dictionary=["cluster", "name"]
    ) as writer:
        for block in chain([first], rest):
            writer.write_batch(block)


def as_csv(blocks: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """In chunks, with no cell that a spreadsheet would run."""
    for at, block in enumerate(blocks):
        if at == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(
                _inert(pa.array(block.schema.names)).to_pylist()
            )
            yield header.getvalue().encode()
        columns = list(map(_inert, block.columns))
        body = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=False, batch_size=16_384)
        pyarrow.csv.write_csv(pa.record_batch(columns, schema=block.schema), body, options)
        yield body.getvalue().to_pybytes()


def _inert(cells: pa.Array) -> pa.Array:
    """A leading apostrophe makes a spreadsheet take a cell as text."""
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, _inert(cells.dictionary))
    if not pa.types.is_string(cells.type):
        return cells
    runs = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(runs).as_py():
        return cells
    runs = pc.and_not(runs, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
