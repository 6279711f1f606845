"""Text columns whose type does not depend on their values.

`unpack_arrow` makes a text column binary if any value is not UTF-8. The parts of one file or frame
must agree, so there it is always strings, with such bytes escaped as in CSV.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bitlayout.columns.arrow import TEXT_MARK
from bitlayout.columns.arrow_leaves import changed_field, with_leaves_changed
from bitlayout.rows.escapes import escaped, unescaped


def with_text_escaped(table: Any) -> Any:
    for index, field in enumerate(table.schema):
        if _may_hold_text(field):
            changed = changed_field(field, table.column(index), _escaped, TEXT_MARK)
            table = table.set_column(index, *changed)
    return table


def unescaped_text(column: Any) -> Any:
    """One array of a text field, as `pack_columns` takes it."""
    return with_leaves_changed(column, _unescaped)


def is_text(field: Any) -> bool:
    return TEXT_MARK in (field.metadata or {})


def text_of(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="surrogateescape")


def _may_hold_text(field: Any) -> bool:
    inner = map(field.type.field, range(field.type.num_fields))
    return is_text(field) or any(map(_may_hold_text, inner))


def _escaped(texts: Any) -> Any:
    if pa.types.is_string(texts.type) and not _may_have_escapes(texts):
        return texts
    return pa.array(
        [one if one is None else escaped(text_of(one)) for one in texts.to_pylist()], pa.string()
    )


def _unescaped(texts: Any) -> Any:
    if texts.type not in (pa.string(), pa.large_string()) or not _may_have_escapes(texts):
        return texts
    plain = (one and unescaped(one).encode(errors="surrogateescape") for one in texts.to_pylist())
    return pa.array(plain, pa.large_binary())


def _may_have_escapes(texts: Any) -> bool:
    return bool(pc.any(pc.match_substring(texts, "\\u")).as_py())
