"""Blocks kept on disk, so that memory does not grow with the table."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa


class Spool:
    """A folder of Arrow files, one for each block, in order."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.paths = sorted(folder.glob("*.arrow"))

    def append(self, block: pa.RecordBatch) -> None:
        """Write one more block."""
        path = self.folder / f"{len(self.paths):06}.arrow"
        with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, block.schema) as writer:
            writer.write_batch(block)
        self.paths.append(path)

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for path in self.paths:
            yield pa.ipc.open_stream(pa.memory_map(str(path))).read_next_batch()
