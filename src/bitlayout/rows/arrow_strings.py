"""Text columns whose type does not depend on their values.

`unpack_arrow` makes a text column binary if any value is not UTF-8. The parts of one file or frame
must agree, so there it is always strings, with such bytes escaped as in CSV.
"""

from typing import Any

import pyarrow as pa

from bitlayout.columns.arrow import TEXT_MARK
from bitlayout.columns.arrow_escapes import ESCAPED_MARK, may_have_escapes
from bitlayout.columns.arrow_leaves import changed_field
from bitlayout.columns.escapes import escaped


def with_text_escaped(table: Any) -> Any:
    for index, field in enumerate(table.schema):
        if may_hold_text(field):
            changed, array = changed_field(field, table.column(index), _escaped, TEXT_MARK)
            marked = changed.with_metadata({**(field.metadata or {}), ESCAPED_MARK: b"true"})
            table = table.set_column(index, marked, array)
    return table


def is_text(field: Any) -> bool:
    return TEXT_MARK in (field.metadata or {})


def text_of(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="surrogateescape")


def may_hold_text(field: Any) -> bool:
    inner = map(field.type.field, range(field.type.num_fields))
    return is_text(field) or any(map(may_hold_text, inner))


def _escaped(texts: Any) -> Any:
    if pa.types.is_string(texts.type) and not may_have_escapes(texts):
        return texts
    return pa.array(
        [one if one is None else escaped(text_of(one)) for one in texts.to_pylist()], pa.string()
    )
