"""Which of a zip's files belong to which record."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import PurePosixPath

import pyarrow as pa

from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.archive import Archive
from peakmix.formats.cells import Cells, fold
from peakmix.formats.encoding import match_encoding
from peakmix.formats.mediums import files_in, suffix_of
from peakmix.formats.source import Source
from peakmix.options import ColumnType

_BLOCK_ROWS = 10_000  # fewer than a table's, since a cell may hold a whole text file
_PROBED = 100  # cells of each column, to see whether it names files
_LEAST_LINKS = 5  # fewer matches of a key and a file's name may be chance
_DISTINCT = 0.9  # of a column of numbers; an age also matches `37.png`
_SERIAL = re.compile(r"[-_ .]\(?\d{1,3}\)?$")  # as in `shoe_2` and `shoe (2)`


def strangers(archive: Archive) -> list[str]:
    """Files that are neither media nor text."""
    kinds = _kinds(archive)
    return [name for name in archive.names if name not in kinds]


def _kinds(archive: Archive) -> dict[str, ColumnType]:
    texts: dict[str, ColumnType] = {n: "text" for n in archive.names if suffix_of(n) == "txt"}
    return dict(sorted((texts | archive.media).items()))


def records_by_stem(archive: Archive) -> Iterator[pa.RecordBatch]:
    """With no table: files that share a stem form one record."""
    if not (files := list(_kinds(archive).items())):
        raise PeakmixError("empty_file", "The zip holds neither a table nor media files.")
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for (name, kind), key in zip(files, _record_keys(files), strict=True):
        records[key] |= {"name": key, kind: _cell(archive, [name], kind)}
    columns = ["name", *dict.fromkeys(kind for _, kind in files)]
    table = pa.table({n: [row.get(n, "") for row in records.values()] for n in columns})
    yield from table.to_batches(_BLOCK_ROWS)


def _record_keys(files: list[tuple[str, ColumnType]]) -> list[str]:
    """The shortest kind of name under which no two files of one kind collide."""
    root = posixpath.commonpath([posixpath.dirname(name) for name, _ in files])
    paths = [PurePosixPath(name).relative_to(root) for name, _ in files]
    for keys in (
        [path.stem for path in paths],
        [str(path.with_suffix("")) for path in paths],
    ):
        if len(set(zip(keys, (kind for _, kind in files), strict=True))) == len(files):
            return keys
    return list(map(str, paths))


def _cell(archive: Archive, names: list[str], kind: ColumnType) -> str:
    if kind == "text":
        return "\n".join((match_encoding(archive.open(n).read()) or ("", ""))[1] for n in names)
    plain = len(names) == 1 and files_in(names[0]) == names
    return json.dumps(names, ensure_ascii=False) if names and not plain else "".join(names)


def link(source: Source, archive: Archive) -> None:
    """Where a zip's table has only keys for some files, give it a column of those."""
    if not set(_kinds(archive)) - {archive.table}:
        return
    blocks = (block for block in source.blocks if block.num_rows)
    if (first := next(blocks, None)) is None:
        return
    links = _Links(archive, first)

    def joined() -> Iterator[pa.RecordBatch]:
        yield from map(links.joined, chain([first], blocks))
        source.declared |= links.declared
        source.warnings += links.warnings()

    source.blocks, source.names = joined(), source.names and [*source.names, *links.added]


class _Links:
    """What the first block shows of how the table names the files."""

    def __init__(self, archive: Archive, first: pa.RecordBatch) -> None:
        self._archive, self._used = archive, set[str]()
        self._naming: list[str] = []
        self._keyed: list[tuple[str, str, _Keys]] = []
        self.declared: dict[str, tuple[ColumnType, str]] = {}
        by_kind: dict[ColumnType, list[str]] = defaultdict(list)
        for name, kind in _kinds(archive).items():
            by_kind[kind] += [name] * (name != archive.table)
        least = min(_LEAST_LINKS, first.num_rows)
        if not archive.media and len(by_kind["text"]) < least:
            return
        columns = {name: cells for name in first.schema.names if (cells := _texts(first, name))}
        for name, cells in columns.items():
            if medium := self._note_names(name, cells):
                by_kind.pop(medium, None)
        for kind, files in by_kind.items():
            if len(files) >= least:
                self._note_keys(_Keys(archive, kind, files), columns)

    @property
    def added(self) -> list[str]:
        return [name for _, name, _ in self._keyed]

    def _members(self, cell: str) -> Iterator[str]:
        for name in files_in(cell) if not cell.startswith("data:") else ():
            with suppress(PeakmixError):
                yield self._archive.find(name, by_stem=cell.startswith("["))

    def _note_names(self, name: str, cells: list[str]) -> ColumnType | None:
        """The medium that the column names outright, if any."""
        filled = [cell for cell in cells if cell and not cell.isdigit()]
        probed = filled[:: len(filled) // _PROBED + 1]
        found = Counter(self._archive.media.get(next(self._members(c), "")) for c in probed)
        for medium, count in found.most_common():
            if medium:
                self._naming.append(name)
                if 2 * count > len(probed):
                    self.declared[name] = medium, f"{medium} files"
                return medium
        return None

    def _note_keys(self, keys: "_Keys", columns: dict[str, list[str]]) -> None:
        counts = {name: keys.links(cells) for name, cells in columns.items()}
        if counts and counts[key := max(counts, key=counts.__getitem__)]:
            name = f"{keys.kind}_file" if keys.kind in columns else keys.kind
            self._keyed.append((key, name, keys))
            self.declared[name] = keys.kind, f"the {keys.kind} files that {quoted(key)} names"
            if len(set(columns[key])) == len(columns[key]):
                self.declared.setdefault(key, ("identifier", "the names of files"))

    def joined(self, block: pa.RecordBatch) -> pa.RecordBatch:
        for name in self._naming:
            for cell in set(_texts(block, name)):
                self._used.update(self._members(cell))
        for key, name, keys in self._keyed:
            files = keys.files(_texts(block, key) or [""] * block.num_rows)
            self._used.update(*files)
            cells = [_cell(self._archive, own, keys.kind) for own in files]
            block = block.append_column(name, pa.array(cells, pa.string()))
        return block

    def warnings(self) -> list[Notice]:
        unused = [quoted(name) for name in self._archive.media if name not in self._used]
        message = (
            f"No row names these files of the zip, so they are not used: {listed(unused)}. "
            "Put each file's name in a column of its row."
        )
        return [Notice(code="unused_files", message=message)] if unused else []


class _Keys:
    """The files of one kind, by each key that may stand for them."""

    def __init__(self, archive: Archive, kind: ColumnType, files: list[str]) -> None:
        self.kind = kind
        self._own: dict[str, set[str]] = defaultdict(set)
        self._shared: dict[str, set[str]] = defaultdict(set)
        for name in files:
            for path in archive.spellings(name):
                *folders, stem = posixpath.splitext(path)[0].split("/")
                for start in range(len(folders) + 1):
                    self._own[_key("/".join([*folders[start:], stem]))].add(name)
                for group in (*folders[-1:], _SERIAL.sub("", stem)):
                    self._shared[_key(group)].add(name)

    def files(self, cells: list[str]) -> list[list[str]]:
        """Those named as each key is, with those in its folder or numbered after it."""
        keys, none = list(map(_key, cells)), set[str]()
        taken = none.union(*(self._own.get(key, none) for key in keys))
        return [
            sorted(self._own.get(key, none) | self._shared.get(key, none) - taken) if key else []
            for key in keys
        ]

    def links(self, cells: list[str]) -> int:
        """How many files these keys find; 0 if that may be chance."""
        keys = set(map(_key, filter(None, cells)))
        found = [key for key in keys if key in self._own or key in self._shared]
        repeated = len(keys) < _DISTINCT * sum(map(bool, cells))
        if len(found) < min(_LEAST_LINKS, len(keys)) or (repeated and not self._are_names(found)):
            return 0
        return len(set[str]().union(*self.files(found)))

    def _are_names(self, keys: list[str]) -> bool:
        """A number that repeats is a measure, and a folder that many rows share is their class."""
        return all(key in self._own and not key.isdigit() for key in keys)


def _key(text: str) -> str:
    """A spreadsheet drops the zeros that `007.png` starts with."""
    key = fold(text).replace("\\", "/")
    return key.lstrip("0") or "0" if key.isdigit() else key


def _texts(block: pa.RecordBatch, name: str) -> list[str]:
    if name not in block.schema.names or pa.types.is_list(block[name].type):
        return []
    return list(Cells.of(block[name]).text().to_pylist())
