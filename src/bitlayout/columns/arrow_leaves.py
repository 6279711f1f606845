"""Changes the values of an Arrow column, however deep in lists and structs they are."""

from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

Change = Callable[[Any], Any]


def with_leaves_changed(array: Any, change: Change, marked: bytes | None = None) -> Any:
    """`change` takes and gives a flat array. With `marked`, it gets only those that are inside a
    field of `array` whose metadata has that key."""
    if isinstance(array, pa.ChunkedArray):
        chunks = array.chunks or [pa.array([], array.type)]
        return pa.chunked_array([with_leaves_changed(one, change, marked) for one in chunks])
    kind = array.type
    if pa.types.is_struct(kind) and kind.num_fields:
        members = whole_members(array, map(array.field, range(kind.num_fields)))
        pairs = [changed_field(kind[i], one, change, marked) for i, one in enumerate(members)]
        fields, changed = zip(*pairs, strict=True)
        return pa.StructArray.from_arrays(changed, fields=list(fields), mask=array.is_null())
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        item, items = changed_field(kind.value_field, array.values, change, marked)
        own_buffers = array.buffers()[: kind.num_buffers]
        return pa.Array.from_buffers(
            _list_of(item, kind), len(array), own_buffers, offset=array.offset, children=[items]
        )
    return array if marked else change(array)


def changed_field(field: Any, array: Any, change: Change, marked: bytes | None) -> tuple[Any, Any]:
    """The same for an array with its field, which may itself be the marked one."""
    array = with_leaves_changed(array, change, None if marked in (field.metadata or {}) else marked)
    return field.with_type(array.type), array


def whole_members(struct: Any, members: Iterable[Any]) -> list[Any]:
    """With pyarrow 17, pandas cuts short a member that can hold only nulls."""
    return [pa.nulls(len(struct)) if pa.types.is_null(one.type) else one for one in members]


def _list_of(item: Any, like: Any) -> Any:
    if pa.types.is_large_list(like):
        return pa.large_list(item)
    return pa.list_(item, getattr(like, "list_size", -1))
