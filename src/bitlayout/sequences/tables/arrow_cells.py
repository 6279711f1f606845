"""The cells of an Arrow column, read from its own buffers."""

from typing import Any

import numpy as np
import pyarrow as pa

from bitlayout.columns.arrow_leaves import whole_members
from bitlayout.columns.given.arrow import ArrowColumn
from bitlayout.columns.given.feeds import GivenColumn
from bitlayout.columns.record_buffer import Array
from bitlayout.sequences.tables.cells import Cells, Encode, Irregular, ListedCells

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BINARIES = (pa.binary(), pa.large_binary(), pa.binary_view(), pa.null())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def cells_of(column: ArrowColumn) -> Cells:
    array = column.array
    if isinstance(array, pa.Array):
        return ArrowCells(array)
    try:
        return ArrowCells(
            array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks)
        )
    except pa.ArrowException:  # As for too much text.
        raise Irregular from None


class ArrowCells(Cells):
    def __init__(self, array: Any) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    def present(self) -> Array | None:
        array = self._array
        may_hide_nulls = pa.types.is_dictionary(array.type) and array.dictionary.null_count
        if may_hide_nulls:
            raise Irregular
        if array.null_count in (0, len(array)):
            return np.zeros(len(array), bool) if array.null_count else None
        bits = np.frombuffer(array.buffers()[0], np.uint8)[array.offset // 8 :]
        count = array.offset % 8 + len(array)
        return np.unpackbits(bits, count=count, bitorder="little")[array.offset % 8 :].view(bool)

    def members(self) -> dict[str, Cells]:
        kind = self._array.type
        if pa.types.is_null(kind):
            return {}
        if not pa.types.is_struct(kind) or len({one.name for one in kind}) < kind.num_fields:
            raise Irregular
        pairs = zip(kind, whole_members(self._array, self._array.flatten()), strict=True)
        return {field.name: ArrowCells(member) for field, member in pairs}

    def items(self) -> tuple[Array, Cells]:
        array = self._array
        if pa.types.is_null(array.type) or not len(array):
            return np.zeros(len(array) + 1, np.int64), ListedCells([])
        if not isinstance(array.type, _LISTS):
            raise Irregular
        if pa.types.is_fixed_size_list(array.type):
            offsets = (array.offset + np.arange(len(array) + 1)) * array.type.list_size
        else:
            offsets = _offsets(array)
        first = int(offsets[0])
        return offsets - first if first else offsets, ArrowCells(array.values[first : offsets[-1]])

    def with_items(self, items: Cells) -> Cells:
        if not isinstance(items, ArrowCells):
            raise Irregular
        mask = self._array.is_null() if self._array.null_count else None
        return ArrowCells(
            pa.LargeListArray.from_arrays(self.items()[0].astype(np.int64), items._array, mask=mask)
        )

    def blobs(self, encode: Encode | None, is_utf8: bool) -> tuple[Array, Any]:
        array = self._array
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        is_binary = array.type in _BINARIES or pa.types.is_fixed_size_binary(array.type)
        if not (is_binary or (encode and array.type in _STRINGS)):
            raise Irregular
        if not len(array) or (encode and not is_utf8):
            return ListedCells(array.to_pylist()).blobs(encode, is_utf8)
        if array.type not in (*_STRINGS[:2], *_BINARIES[:2]):
            array = array.cast(pa.large_binary())
        return _offsets(array), array.buffers()[2] or b""

    def column(self) -> GivenColumn:
        return ArrowColumn("", self._array)


def _offsets(array: Any) -> Array:
    is_large = array.type in (_STRINGS[1], _BINARIES[1]) or pa.types.is_large_list(array.type)
    dtype = np.dtype(np.int64 if is_large else np.int32)
    return np.frombuffer(array.buffers()[1], dtype, len(array) + 1, array.offset * dtype.itemsize)
