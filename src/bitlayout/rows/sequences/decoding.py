"""A file of sequential records to rows, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import IO, Any

import numpy as np

from bitlayout.codec.codec import Codec
from bitlayout.columns import batches
from bitlayout.columns.spacing import whole_number
from bitlayout.compiler.leaves import leaves
from bitlayout.compiler.sequences.tree import Block as FixedBlock
from bitlayout.compiler.sequences.tree import nodes_of
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.rows.sequences.cutting import Block, Cutter, in_the_input, needs_the_end
from bitlayout.rows.skipped import Skipped
from bitlayout.rows.values import Values, as_label, as_number, change_values, without_payload
from bitlayout.sequences import values
from bitlayout.sequences.engine import SequenceEngine, sequence_engine_for
from bitlayout.sequences.tables.buckets import columns_of, table_buckets

# Python's objects take many times the bytes that a record does.
_TEXT_BLOCK_BYTES = 1 << 14
# A row has room for every case of a switch, so a table with more buckets gets fewer rows.
_BUCKETS_IN_A_BLOCK = 32
_LEAST_TABLE_BYTES = 1 << 17


class SequenceDecoder:
    """Reads `stream` once. With `skip`, bad records are left out, and counted at the end."""

    def __init__(
        self,
        codec: Codec[Any],
        engine: SequenceEngine,
        stream: IO[bytes],
        place: tuple[int, int | None],
        warn: Callable[[str], None],
        *,
        fields: Sequence[str] | None = None,
        labels: bool = True,
        skip: bool = False,
    ) -> None:
        """`place` is the offset and the count."""
        self._codec, self._engine, self._stream, self._warn = codec, engine, stream, warn
        self._offset = whole_number("offset", place[0], 0)
        self._count = None if place[1] is None else whole_number("count", place[1], 0)
        self._fields, self._labels = None if fields is None else tuple(fields), labels
        self._skipped = Skipped() if skip else None
        self._top, names = table_buckets(engine.top, self._fields)
        paths = {".".join(path): path for path, _ in columns_of(self._top)} if names else {}
        # For each column, the names that lead to it in a record.
        self.paths = [paths[name] for name in names]
        self._needs_the_end = needs_the_end(engine)
        self._unchecked = sequence_engine_for(engine.binding, "none", engine.is_native)
        self._watches_bytes = fields is None

    def batches(self) -> Iterator[list[Values]]:
        """As they arrive. The records before a bad one come before its error."""
        blocks = (one for one in nodes_of(self._engine.top) if isinstance(one, FixedBlock))
        kinds = [leaf.field.conversion for block in blocks for leaf in leaves(block.plan)]
        has_floats = any(one.value_type is float for one in kinds)
        labelled = set(self._engine.top.plan.step_of) if any(one.labels for one in kinds) else set()
        for block in self._blocks(_TEXT_BLOCK_BYTES, live=True):
            rows, records, error = self._unpacked(block, range(len(block)))
            if self._watches_bytes:
                self._watch_values(block, rows, records, has_floats)
            change_values(records, labelled, as_label if self._labels else as_number)
            yield records if self._fields is None else list(map(self._chosen, records))
            if error:
                raise error

    def arrow_schema(self) -> Any:
        from bitlayout.rows.parquet import file_schema

        table = self._codec.unpack_arrow([], fields=self._fields, labels=self._labels)
        return file_schema(table, is_raw=self._engine.plan.interpreted is not None)

    def arrow_tables(self) -> Iterator[Any]:
        from bitlayout.rows.arrow_strings import with_text_escaped

        size = batches.BLOCK_BYTES // (1 + self._top.number // _BUCKETS_IN_A_BLOCK)
        for block in self._blocks(max(size, min(batches.BLOCK_BYTES, _LEAST_TABLE_BYTES)), False):
            rows = np.arange(len(block))
            if self._skipped is not None:
                valid = self._codec.valid_rows(block.data, offsets=block.edges[:-1])
                self._unpacked(block, rows[~valid].tolist())  # For the reasons.
                rows = rows[valid]
            with in_the_input(block.first_row, block.offset):
                try:
                    table = self._codec.unpack_arrow(
                        block.data,
                        offsets=block.edges[rows],
                        fields=self._fields,
                        labels=self._labels,
                    )
                except DecodeError as error:
                    error.row = int(rows[error.row or 0])
                    raise
            if self._watches_bytes:
                self._watch_table(block, rows.tolist(), table)
            if len(rows):
                yield with_text_escaped(table)

    def _blocks(self, size: int, live: bool) -> Iterator[Block]:
        cutter = Cutter(self._engine, self._stream, live)
        try:
            yield from cutter.blocks(self._offset, self._count, size)
        except DecodeError as error:
            if self._skipped is None or not cutter.is_cut_short:
                raise
            self._skipped.count_cut_short(error)
        if self._skipped is not None:
            self._skipped.report(self._warn)

    def _unpacked(
        self, block: Block, wanted: Sequence[int]
    ) -> tuple[list[int], list[Values], DecodeError | None]:
        """The good rows, their values, and the error that ends them, if any."""
        rows, records, edges = [], [], block.edges.tolist()
        for row in wanted:
            start, stop = edges[row], edges[row + 1]
            try:
                records.append(self._values(block.data, start, stop))
                rows.append(row)
            except DecodeError as error:
                error.row = block.first_row + row
                error.offset = None if error.offset is None else block.offset + start + error.offset
                if self._skipped is None:
                    return rows, records, error
                self._skipped.count(error.field or "a rule of the whole record", error)
        return rows, records, None

    def _values(self, data: bytes, start: int, stop: int) -> Any:
        if self._needs_the_end and stop < len(data):
            return values.as_dict(self._engine.walker(memoryview(data)[start:]).walk())
        return self._codec.unpack_dict(data[start:stop])

    def _chosen(self, record: Values) -> Values:
        chosen: Values = {}
        for *outers, name in self.paths:
            holder, own = record, chosen
            for outer in outers:
                holder = holder.get(outer) or {}
            if name in holder:
                for outer in outers:
                    own = own.setdefault(outer, {})
                own[name] = holder[name]
        return chosen

    # Rows hold values, so they lack padding, unread bytes and the like.

    def _watch_values(
        self, block: Block, rows: list[int], records: list[Values], has_floats: bool
    ) -> None:
        if has_floats:  # Text spells every NaN alike.
            change_values(records, set(self._engine.top.plan.step_of), without_payload)
        pack, spans = self._unchecked.runner.pack, list(pairwise(block.edges.tolist()))
        for row, record in zip(rows, records, strict=True):
            with suppress(EncodeError):
                if pack(record) == block.data[slice(*spans[row])]:
                    continue
            self._report_loss(f"row {block.first_row + row}")
            return

    def _watch_table(self, block: Block, rows: list[int], table: Any) -> None:
        edges = block.edges.tolist()
        with suppress(EncodeError):
            records = (block.data[edges[row] : edges[row + 1]] for row in rows)
            whole = block.data[: edges[-1]] if len(rows) == len(block) else b"".join(records)
            if bytes(self._codec.pack_columns(table)) == whole:
                return
        self._report_loss(f"rows {block.first_row} to {block.first_row + len(block) - 1}")

    def _report_loss(self, where: str) -> None:
        self._watches_bytes = False
        self._warn(
            f"{where}: encoding these rows would not give the same bytes; rows hold no padding or "
            "unread bytes, and only with --raw every bit of a value"
        )
