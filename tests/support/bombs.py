"""Tiny files that would take gigabytes if they were read as they ask to be."""

import gzip
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import xlsxwriter


def _parquet(column):
    table = pa.table({"a": column})
    pyarrow.parquet.write_table(
        table,
        out := io.BytesIO(),
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=1 << 30,
    )
    return out.getvalue()


def one_long_text_in_every_row():
    return _parquet(pa.DictionaryArray.from_arrays(np.zeros(90_000, np.int8), ["x" * 500_000]))


def one_endless_list():
    return _parquet(pa.ListArray.from_arrays([0, 20_000_000], np.zeros(20_000_000, np.int8)))


def _workbook(cells):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, column, text in cells:
            sheet.write_string(row, column, text)
    return out.getvalue()


def one_far_cell():
    return _workbook([(0, 0, "a"), (1, 0, "b"), (30_000, 4000, "c")])


def one_long_text_in_every_cell():
    text = "x" * 32_000
    return _workbook((row, column, text) for row in range(5000) for column in range(10))


def ever_more_keys():
    return "".join(f'{{"k{n % 4000 if n < 20_000 else n}":1}}\n' for n in range(21_000)).encode()


def one_line_of_empty_objects():
    return gzip.compress(b'{"a":1}\n{"a":[' + b"{}," * 20_000_000 + b"0]}\n", 1)


ALL = [
    one_long_text_in_every_row,
    one_endless_list,
    one_far_cell,
    one_long_text_in_every_cell,
    ever_more_keys,
    one_line_of_empty_objects,
]
