"""Many Arrow tables that grow side by side, each to its own file, within one memory budget."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from bitlayout.outputs.files import naming
from bitlayout.rows import arrow_text
from bitlayout.rows.arrow_strings import with_text_escaped
from bitlayout.rows.formats import Format
from bitlayout.rows.parquet import parquet_writer

_BUDGET_BYTES = 32 << 20
# A Parquet writer keeps notes on every row group until it closes, so groups must be few and large.
_ROW_GROUP_BYTES = 8 << 20
_MOST_OPEN_WRITERS = 8
# What Arrow spends on a column beside its values.
_COLUMN_OVERHEAD_BYTES = 1024

_LONGEST_NAME_BYTES = 200
_WINDOWS_DEVICE = re.compile(r"(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)


class TableFiles:
    """Writes tables by name into `folder`. The files are complete when the block ends.

    No table's file takes one of the `reserved` names, unless it is written as reserved.
    """

    def __init__(self, folder: Path, format: Format, reserved: Iterable[str] = ()) -> None:
        self.paths: dict[str, Path] = {}
        self.folder, self._format = folder, format
        self._taken = set(map(_folded, reserved))
        self._parquet: dict[Path, _ParquetFile] = {}
        self._started: set[Path] = set()
        self._held_bytes = self._open_writers = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with ExitStack() as stack:
            for file in self._parquet.values():
                stack.callback(file.close)
            if error_type is None:
                for file in self._parquet.values():
                    file.write_out()
                    file.close()

    def write(self, name: str, table: Any, *, reserved: bool = False) -> None:
        """Add the rows of a table or a record batch."""
        path = self.folder / f"{name}.{self._format}" if reserved else self._path_for(name)
        table = pa.table(table) if isinstance(table, pa.RecordBatch) else table
        if self._format is Format.PARQUET:
            self._add_to_parquet(path, with_text_escaped(table))
        else:
            self._add_to_text(path, table)

    def finish(self, name: str) -> None:
        """Say that a table has all its rows, so that they need not wait."""
        if file := self._parquet.get(self.paths[name]):
            self._held_bytes -= file.held_bytes
            self._open_writers -= file.is_open
            file.write_out()
            file.close()
            del self._parquet[self.paths[name]]

    def _path_for(self, name: str) -> Path:
        if name not in self.paths:
            stem = _safe_stem(name)
            numbered = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            free = next(one for one in numbered if _folded(one) not in self._taken)
            self._taken.add(_folded(free))
            self.paths[name] = self.folder / f"{free}.{self._format}"
        return self.paths[name]

    def _add_to_text(self, path: Path, table: Any) -> None:
        with naming(path), path.open("a", encoding="utf-8", newline="") as text:
            if self._format is not Format.CSV:
                arrow_text.write_json_lines(table, text)
                return
            if path not in self._started:
                self._started.add(path)
                arrow_text.write_csv_header(table.schema, text)
            arrow_text.write_csv_rows(table, text)

    def _add_to_parquet(self, path: Path, table: Any) -> None:
        if path not in self._parquet:
            self._parquet[path] = _ParquetFile(path, table.schema)
        file = self._parquet[path]
        self._held_bytes += file.hold(table)
        if file.held_bytes >= _ROW_GROUP_BYTES:
            self._release(file)
        while self._held_bytes > _BUDGET_BYTES:
            self._release(max(self._parquet.values(), key=lambda one: one.held_bytes))

    def _release(self, file: "_ParquetFile") -> None:
        self._held_bytes -= file.held_bytes
        may_write = file.is_open or self._open_writers < _MOST_OPEN_WRITERS
        if may_write and file.waiting_bytes() >= _ROW_GROUP_BYTES // 2:
            self._open_writers += not file.is_open
            file.write_out()
        else:
            file.set_aside()


class _ParquetFile:
    """Rows wait in memory, and then in a scratch file, until they fill a row group."""

    def __init__(self, path: Path, schema: Any) -> None:
        self._path, self._schema = path, schema
        self._scratch = path.with_name(f".{path.name}.arrows")
        self._held: list[Any] = []
        self.held_bytes = self._scratch_bytes = 0
        self._writer: Any = None
        self._closing = ExitStack()

    @property
    def is_open(self) -> bool:
        return self._writer is not None

    def waiting_bytes(self) -> int:
        return self._scratch_bytes + sum(int(table.nbytes) for table in self._held)

    def hold(self, table: Any) -> int:
        """Keep `table` in memory, and return how many bytes that takes."""
        size = int(table.get_total_buffer_size() + _COLUMN_OVERHEAD_BYTES * table.num_columns)
        self._held.append(table)
        self.held_bytes += size
        return size

    def set_aside(self) -> None:
        table = pa.concat_tables(self._held).combine_chunks()
        self._held, self.held_bytes = [], 0
        with naming(self._path), self._scratch.open("ab") as file:
            with pa.ipc.new_stream(file, self._schema) as stream:
                stream.write_table(table)
            self._scratch_bytes = file.tell()

    def write_out(self) -> None:
        with naming(self._path):
            if self._writer is None:
                file = self._closing.enter_context(self._path.open("wb"))
                self._writer = self._closing.enter_context(parquet_writer(file, self._schema))
            for group in _row_groups(self._take_waiting()):
                self._writer.write_table(group)

    def close(self) -> None:
        with naming(self._path):
            self._closing.close()
            self._writer = None
            self._scratch.unlink(missing_ok=True)

    def _take_waiting(self) -> Iterator[Any]:
        if self._scratch_bytes:
            with self._scratch.open("rb") as file:
                while file.tell() < self._scratch_bytes:
                    yield pa.ipc.open_stream(file).read_all()
            self._scratch.unlink()
        yield from self._held
        self._held, self.held_bytes, self._scratch_bytes = [], 0, 0


def _row_groups(tables: Iterable[Any]) -> Iterator[Any]:
    group: list[Any] = []
    size = 0
    for table in filter(len, tables):
        if size >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(group)
            group, size = [], 0
        group.append(table)
        size += table.nbytes
    if group:
        yield pa.concat_tables(group)


def _safe_stem(name: str) -> str:
    """A name that stays in its folder, is not hidden or taken for an option, on any system."""
    stem = re.sub(r"[^\w.+-]|^[.-]|^$", "_", name)
    if _WINDOWS_DEVICE.match(stem):
        stem = f"_{stem}"
    return stem.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")


def _folded(name: str) -> str:
    """What a file system that ignores case and composition sees."""
    return unicodedata.normalize("NFKC", name).casefold()
