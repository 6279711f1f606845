"""An Arrow table as one partition of a Dask frame, with dtypes that its values don't change."""

from collections.abc import Collection
from typing import Any

import pandas as pd
import pyarrow as pa
from dask.dataframe.extensions import make_array_nonempty
from dask.dataframe.utils import UNKNOWN_CATEGORIES

from bitlayout.rows.arrow_strings import with_text_escaped

# pandas numbers this many categories with 32 bits, which is the most that any partition needs.
_MANY_CATEGORIES_BITS = 15


def empty_frame(table: Any, never_null: Collection[str]) -> Any:
    """What Dask is told to expect of every partition, from a table with no rows."""
    frame = data_frame(table, 0, never_null)
    for name in frame.select_dtypes("category"):
        # A partition adds a category for each number without a label, so they are unknown. Dask
        # sizes a Parquet column's indices by how many there are here.
        index_bits = table.field(name).type.index_type.bit_width
        count = 1 << min(index_bits - 2, _MANY_CATEGORIES_BITS)
        frame[name] = frame[name].cat.set_categories([UNKNOWN_CATEGORIES, *map(str, range(count))])
    return frame


def data_frame(table: Any, first_row: int, never_null: Collection[str]) -> Any:
    """NumPy dtypes where they lose nothing; Arrow's for what can be absent or is no number."""
    table, series = with_text_escaped(table), {}
    for name, array in zip(table.column_names, table.columns, strict=True):
        kind = array.type
        if pa.types.is_dictionary(kind) or (pa.types.is_primitive(kind) and name in never_null):
            series[name] = array.to_pandas()
        elif _needs_our_dtype(kind):
            series[name] = pd.Series(_OwnArray(array))
        else:
            series[name] = array.to_pandas(types_mapper=pd.ArrowDtype)
    frame = pd.DataFrame(series)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    return frame


class _OwnDtype(pd.ArrowDtype):  # type: ignore[misc]
    """A Parquet file notes each dtype's `str`. pandas can't parse its own for lists or for bytes
    of a fixed size, and then refuses the whole file; it does open them as objects."""

    # For `pack_columns`, which then gives back the bytes that are not UTF-8.
    has_escapes = True

    def __str__(self) -> str:
        return "object" if _is_unparsable(self.pyarrow_dtype) else str(self.name)

    def __eq__(self, other: object) -> bool:
        return bool(pd.ArrowDtype.__eq__(pd.ArrowDtype(self.pyarrow_dtype), other))

    def __hash__(self) -> int:
        return hash(pd.ArrowDtype(self.pyarrow_dtype))

    def construct_array_type(self) -> type["_OwnArray"]:
        return _OwnArray


class _OwnArray(pd.arrays.ArrowExtensionArray):  # type: ignore[misc]
    @property
    def dtype(self) -> Any:
        """What is computed from such a column has this class too, but may be of any type."""
        plain = super().dtype
        kind = plain.pyarrow_dtype
        return _OwnDtype(kind) if _needs_our_dtype(kind) else plain


def _sample(dtype: Any) -> Any:
    """Dask works out dtypes on two rows of each."""
    return _OwnArray(pa.array([None, None], dtype.pyarrow_dtype))


make_array_nonempty.register(_OwnDtype, _sample)  # type: ignore[no-untyped-call]


def _needs_our_dtype(kind: Any) -> bool:
    return _is_unparsable(kind) or bool(pa.types.is_string(kind))


def _is_unparsable(kind: Any) -> bool:
    return bool(pa.types.is_nested(kind) or pa.types.is_fixed_size_binary(kind))
