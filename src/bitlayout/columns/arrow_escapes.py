"""Arrow strings in which `escapes.py` has spelt the bytes that are not UTF-8."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bitlayout.columns.arrow_leaves import with_leaves_changed
from bitlayout.columns.escapes import ESCAPE, unescaped

# In the metadata of a field that has text somewhere inside it.
ESCAPED_MARK = b"bitlayout.escaped"


def may_have_escapes(texts: Any) -> bool:
    return bool(pc.any(pc.match_substring(texts, "\\u")).as_py())


def spells_bytes(column: Any) -> bool:
    """Whether any string in it has such an escape."""
    found = []

    def look(texts: Any) -> Any:
        if texts.type in (pa.string(), pa.large_string()) and may_have_escapes(texts):
            found.append(pc.any(pc.match_substring_regex(texts, ESCAPE.pattern)).as_py())
        return texts

    with_leaves_changed(column, look)
    return any(found)


def unescaped_text(column: Any) -> Any:
    """With every string in it as `pack_columns` takes it."""
    if isinstance(column, pa.ChunkedArray) and column.num_chunks > 1:
        column = column.combine_chunks()  # One that becomes binary would differ from the rest.
    return with_leaves_changed(column, _unescaped)


def _unescaped(texts: Any) -> Any:
    if texts.type not in (pa.string(), pa.large_string()) or not may_have_escapes(texts):
        return texts
    plain = (one and unescaped(one).encode(errors="surrogateescape") for one in texts.to_pylist())
    return pa.array(plain, pa.large_binary())
