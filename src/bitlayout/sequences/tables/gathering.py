"""Copies a record's parts into the buffers of their buckets, as `native/tables/gather.c` does."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bitlayout.compiler.expressions.terms import NoValue
from bitlayout.compiler.sequences.tree import Seek, Span, Within
from bitlayout.errors import DecodeError
from bitlayout.sequences.parts import Part
from bitlayout.sequences.tables.buckets import (
    BUFFERS_IN_A_BUCKET,
    DATA,
    FLAGS,
    OFFSETS,
    Bucket,
    buckets_in,
)
from bitlayout.wording import shown

MOST_IN_A_COLUMN = 2**31 - 1
_OFFSET = struct.Struct("=i")
_NUMBER_FORMATS = {"int64": "=q", "bool": "=q", "uint64": "=Q", "float": "=d"}


class Piece(NamedTuple):
    """Some records, of which the last ends at byte `end`."""

    rows: int
    end: int
    buffers: Sequence[Any]


def joined(pieces: Sequence[Piece]) -> Sequence[Any]:
    """The buffers of one or more pieces as those of one."""
    if len(pieces) == 1:
        return pieces[0].buffers
    columns = enumerate(zip(*(piece.buffers for piece in pieces), strict=True))
    return [
        _joined_offsets(parts) if index % BUFFERS_IN_A_BUCKET == OFFSETS else b"".join(parts)
        for index, parts in columns
    ]


def _joined_offsets(parts: Sequence[Any]) -> Any:
    if not memoryview(parts[0]).nbytes:
        return b""
    arrays, total = [np.zeros(1, np.int32)], 0
    for part in parts:
        offsets = np.frombuffer(part, np.int32)
        arrays.append(offsets[1:] + np.int32(total))
        if (total := total + int(offsets[-1])) > MOST_IN_A_COLUMN:
            message = f"over {MOST_IN_A_COLUMN:,} bytes or elements for one Arrow column"
            raise DecodeError(f"{message}; unpack fewer records")
    return np.concatenate(arrays)


class Gatherer:
    def __init__(self, top: Bucket, is_raw: bool) -> None:
        self._top, self._is_raw = top, is_raw
        self._rows = 0
        self._buffers = [bytearray() for _ in range(BUFFERS_IN_A_BUCKET * (top.number + 1))]
        for bucket in buckets_in(top):
            self._buffers[bucket.buffer(OFFSETS)] += _OFFSET.pack(0) * bucket.has_sizes

    def add(self, record: Part) -> None:
        self._put(self._top, record)
        self._rows += 1

    def piece(self, end: int) -> Piece:
        return Piece(self._rows, end, self._buffers)

    def _put(self, bucket: Bucket, outer: Part | None) -> None:
        """One row, of zeros if there is no part."""
        part = _inside(outer)
        data = part and self._data(bucket, part)
        if bucket.is_optional:
            self._buffers[bucket.buffer(FLAGS)].append(data is not None)
        self._buffers[bucket.buffer(DATA)] += data or bytes(bucket.row_bytes)
        if bucket.kind == "array":
            self._put_size(bucket, part, count := part.count() if part else 0)
            for index in range(count):
                assert part and bucket.children[0]
                self._put(bucket.children[0], part.child(index))
        elif bucket.kind == "size":
            self._put_size(bucket, part, (part.end - part.start) // 8 if part else 0)
        elif bucket.has_sizes:
            self._put_size(bucket, part, len(data or b""))
        else:
            for index, child in enumerate(bucket.children):
                if child and bucket.kind == "choice":
                    self._put(child, part.child(0) if part and part.found == index else None)
                elif child:
                    self._put(child, part and part.child(index))

    def _put_size(self, bucket: Bucket, part: Part | None, size: int) -> None:
        offsets = self._buffers[bucket.buffer(OFFSETS)]
        end = size + _OFFSET.unpack_from(offsets, len(offsets) - _OFFSET.size)[0]
        if part and end > MOST_IN_A_COLUMN:
            part.source.fail(part, "is too large for an Arrow column")
        offsets += _OFFSET.pack(end)

    def _data(self, bucket: Bucket, part: Part) -> bytes | None:
        """None for a `value` that has none."""
        match bucket.kind:
            case "block":
                return bytes(bucket.block.plan.shape.order.shuffle(part.image()))
            case "span" if self._is_raw:
                assert isinstance(part.node, Span)
                return part.own_bytes().removesuffix(part.node.terminator)
            case "span":
                return part.blob()
            case "binary":
                return part.own_bytes()
            case "value":
                return _value_bytes(bucket, part)
        return b""


def _inside(part: Part | None) -> Part | None:
    while part and isinstance(part.node, Within | Seek):
        part = part.child(0)
    return part


def _value_bytes(bucket: Bucket, part: Part) -> bytes | None:
    try:
        value = part.computed()
    except NoValue:
        return None
    if bucket.value_type not in _NUMBER_FORMATS:
        return value.encode(errors="surrogateescape") if isinstance(value, str) else bytes(value)
    try:
        return struct.pack(_NUMBER_FORMATS[bucket.value_type], value)
    except struct.error:
        message = f"is {shown(value)}, which does not fit its column of {bucket.value_type}"
        part.source.fail(part, f"{message}; choose the other fields")
