"""An Arrow table as one partition of a Dask frame, with dtypes that its values don't change."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
from dask.dataframe.extensions import make_array_nonempty
from dask.dataframe.utils import UNKNOWN_CATEGORIES

from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.streams_plan import OFFSET, SIZE
from bitlayout.rows.arrow_strings import with_text_escaped

# pandas numbers this many categories with 32 bits, which is the most that any partition needs.
_MANY_CATEGORIES_BITS = 15


def empty_frame(table: Any, fields: Mapping[str, LeafField]) -> Any:
    """What Dask is told to expect of every partition, from a table with no rows."""
    frame = data_frame(table, 0, fields)
    for name in frame.select_dtypes("category"):
        # A partition adds a category for each number without a label, so they are unknown. Dask
        # sizes a Parquet column's indices by how many there are here.
        width = fields[name].field.site.width if name in fields else _MANY_CATEGORIES_BITS
        count = 1 << min(width, _MANY_CATEGORIES_BITS)
        frame[name] = frame[name].cat.set_categories([UNKNOWN_CATEGORIES, *map(str, range(count))])
    return frame


def data_frame(table: Any, first_row: int, fields: Mapping[str, LeafField]) -> Any:
    """NumPy dtypes where they lose nothing; Arrow's for what can be absent or is no number."""
    never_null = {OFFSET, SIZE, *(name for name, leaf in fields.items() if not leaf.is_nullable)}
    table, series = with_text_escaped(table), {}
    for name, array in zip(table.column_names, table.columns, strict=True):
        kind = array.type
        if pa.types.is_dictionary(kind) or (pa.types.is_primitive(kind) and name in never_null):
            series[name] = array.to_pandas()
        elif _is_unparsable(kind):
            series[name] = pd.Series(_ObjectsInFiles(array))
        else:
            series[name] = array.to_pandas(types_mapper=pd.ArrowDtype)
    frame = pd.DataFrame(series)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    return frame


class _ObjectsInFilesDtype(pd.ArrowDtype):  # type: ignore[misc]
    """A Parquet file notes each dtype's `str`. pandas can't parse its own for lists or for bytes
    of a fixed size, and then refuses the whole file; it does open them as objects."""

    def __str__(self) -> str:
        return "object"

    def __eq__(self, other: object) -> bool:
        return bool(pd.ArrowDtype.__eq__(pd.ArrowDtype(self.pyarrow_dtype), other))

    def __hash__(self) -> int:
        return hash(pd.ArrowDtype(self.pyarrow_dtype))

    def construct_array_type(self) -> type["_ObjectsInFiles"]:
        return _ObjectsInFiles


class _ObjectsInFiles(pd.arrays.ArrowExtensionArray):  # type: ignore[misc]
    @property
    def dtype(self) -> Any:
        """What is computed from such a column has this class too, but may be of any type."""
        plain = super().dtype
        kind = plain.pyarrow_dtype
        return _ObjectsInFilesDtype(kind) if _is_unparsable(kind) else plain


def _sample(dtype: Any) -> Any:
    """Dask works out dtypes on two rows of each."""
    return _ObjectsInFiles(pa.array([None, None], dtype.pyarrow_dtype))


make_array_nonempty.register(_ObjectsInFilesDtype, _sample)  # type: ignore[no-untyped-call]


def _is_unparsable(kind: Any) -> bool:
    return bool(pa.types.is_nested(kind) or pa.types.is_fixed_size_binary(kind))
