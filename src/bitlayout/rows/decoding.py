"""A file of records to batches of values, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from bitlayout.codec.codec import Codec, engine_of
from bitlayout.errors import DecodeError
from bitlayout.rows.blocks import Block
from bitlayout.rows.chosen import Chosen
from bitlayout.rows.cutting import Spacing, blocks
from bitlayout.rows.losses import Losses
from bitlayout.rows.skipped import Skipped
from bitlayout.rows.values import Values, as_number, change_values, labelled_names

# Python's objects take many times the bytes that a record does.
_TEXT_BLOCK_BYTES = 1 << 16
# With more at once, the garbage collector's visits cost more than the decoding.
_MOST_TEXT_ROWS = 256


class DecodedRows(NamedTuple):
    """Records as `unpack_dict` gives them, and their numbers in the input."""

    rows: Sequence[int]
    values: list[Values]


class Decoder:
    """Reads `stream` once. With `skip`, bad records are left out, and counted at the end."""

    def __init__(
        self,
        codec: Codec[Any],
        stream: IO[bytes],
        spacing: Spacing,
        warn: Callable[[str], None],
        *,
        fields: Sequence[str] | None = None,
        labels: bool = True,
        skip: bool = False,
    ) -> None:
        self.chosen = Chosen(codec.plan, fields)
        self._codec, self._stream, self._spacing = codec, stream, spacing
        self._warn, self._labels, self._skip = warn, labels, skip
        is_strict = engine_of(codec).check == "strict"
        self._losses = Losses(codec, self.chosen.leaves, warn, watch_undeclared=not is_strict)
        self._skipped = Skipped()

    def batches(self, cells_in_row: int = 0) -> Iterator[DecodedRows]:
        """As they arrive. The records before a bad one come before its error."""
        most_rows = _TEXT_BLOCK_BYTES // max(self._spacing.stride, cells_in_row)
        to_unlabel = set() if self._labels else labelled_names(self.chosen.leaves)
        for whole in self._blocks(min(most_rows, _MOST_TEXT_ROWS), live=True):
            block, decoded, error = self._unpacked(whole)
            self._losses.in_text(block, decoded)
            values = self.chosen.parts_of(decoded)
            change_values(values, to_unlabel, as_number)
            yield DecodedRows(block.rows, values)
            if error:
                raise error

    def arrow_schema(self) -> Any:
        from bitlayout.rows.parquet import file_schema

        table = self._codec.unpack_arrow(b"", fields=self.chosen.names, labels=self._labels)
        return file_schema(table, is_raw=self._codec.plan.interpreted is not None)

    def arrow_tables(self) -> Iterator[Any]:
        from bitlayout.rows.arrow_strings import with_text_escaped
        from bitlayout.rows.parquet import rows_at_once

        schema = self.arrow_schema()
        # Only whole records can be encoded again and compared.
        fields = None if self._losses.watches_fields else self.chosen.names
        most_rows = rows_at_once(self._codec.plan, fields, self._spacing.stride)
        for whole in self._blocks(most_rows, live=False):
            block = self._valid_part(whole) if self._skip else whole
            with block.numbering_errors():
                table = self._codec.unpack_arrow(
                    block.data, fields=fields, labels=self._labels, **block.placing
                )
                self._losses.in_arrow(block, table)
            if block.rows:
                yield with_text_escaped(table.select(schema.names))

    def _blocks(self, most_rows: int, live: bool) -> Iterator[Block]:
        try:
            yield from blocks(
                self._codec.plan, self._stream, self._spacing, max(1, most_rows), live
            )
        except DecodeError as error:
            # Without a row, it is the offset or the count that is wrong.
            if not self._skip or error.row is None:
                raise
            self._skipped.count_cut_short(error)
        self._skipped.report(self._warn)

    def _unpacked(self, block: Block) -> tuple[Block, list[Values], DecodeError | None]:
        """The good records, their values, and the error that ends them, if any."""
        unpack_dict, decoded, bad = self._codec.unpack_dict, [], set()
        for index, record in enumerate(block.records()):
            try:
                decoded.append(unpack_dict(record))
            except DecodeError as error:
                error.row = block.rows[index]
                if not self._skip:
                    return block.only(range(index)), decoded, error
                self._skipped.count(error.field or "undeclared bits", error)
                bad.add(index)
        if bad:
            block = block.only(index for index in range(len(block.rows)) if index not in bad)
        return block, decoded, None

    def _valid_part(self, block: Block) -> Block:
        valid = self._codec.valid_rows(block.data, **block.placing)
        if valid.all():
            return block
        self._unpacked(block.only((~valid).nonzero()[0].tolist()))  # For the reasons.
        return block.only(valid.nonzero()[0].tolist())
