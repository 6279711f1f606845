"""Finds the columns of a mapping, an Arrow table, a data frame or a structured array."""

from collections import Counter
from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from bitlayout.columns.escapes import ESCAPE
from bitlayout.columns.given.arrays import ArrayColumn
from bitlayout.columns.given.feeds import GivenColumn, any_or_none
from bitlayout.columns.given.lists import CodedColumn, ListColumn
from bitlayout.columns.record_buffer import Array
from bitlayout.engines.dlpack import host_array, is_tensor
from bitlayout.errors import EncodeError
from bitlayout.extras import require
from bitlayout.wording import shown


def given_columns(
    table: Any, is_one_value: Callable[[Any, Any], bool]
) -> tuple[dict[Any, GivenColumn], dict[Any, Any]]:
    """Its columns, and apart from them the values that each stand for a whole column."""
    pairs = _named_columns(table)
    if len(dict(pairs)) < len(pairs):
        name = next(name for name, times in Counter(n for n, _ in pairs).items() if times > 1)
        raise EncodeError(f"the column {shown(name)} is given twice", str(name))
    given, scalars = {}, {}
    for name, value in pairs:
        if is_tensor(value):
            value = _shared(name, value)
        if is_one_value(name, value):
            scalars[name] = value
        elif value is not None:
            given[name] = _given(name, value)
    return given, scalars


def _shared(name: object, tensor: Any) -> Any:
    try:
        return host_array(tensor)
    except BufferError as error:
        raise EncodeError(f"{name}: {error}", str(name)) from None


def _named_columns(table: Any) -> list[tuple[Any, Any]]:
    if isinstance(table, Mapping) or (hasattr(table, "items") and hasattr(table, "columns")):
        return list(table.items())
    if _is_from("polars", table) and hasattr(table, "get_columns"):
        return [(series.name, series) for series in table.get_columns()]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(name, table[name]) for name in table.dtype.names]
    if _speaks_arrow(table):
        pairs: list[tuple[Any, Any]] = _arrow().named_columns(table)
        return pairs
    raise EncodeError(
        f"needs a mapping, an Arrow table or a data frame, not {type(table).__name__}"
    )


def _given(name: object, column: Any) -> GivenColumn:
    if type(column) is np.ndarray and column.ndim:
        return ArrayColumn(column)
    if isinstance(column, GivenColumn):
        return column
    if isinstance(column, np.ndarray) and column.ndim:
        gaps = np.ma.getmask(column)
        has_gaps = gaps is not np.ma.nomask and not column.dtype.names
        return ArrayColumn(np.asarray(column), np.asarray(gaps) if has_gaps else None)
    is_a_table = hasattr(column, "columns")
    if is_a_table or isinstance(column, str | Mapping | Set | np.ndarray):
        raise _no_column(name, column)
    if _is_from("pandas", column) and hasattr(column, "to_numpy") and hasattr(column, "__len__"):
        return _from_pandas(name, column)
    if _is_from("polars", column) and hasattr(column, "to_arrow"):
        return _from_polars(name, column)
    if _speaks_arrow(column):
        return _from_arrow(name, column)
    if not hasattr(column, "__len__"):
        raise _no_column(name, column)
    try:
        if isinstance(column, memoryview) and column.ndim:
            return ArrayColumn(np.asarray(column))
        return ListColumn(list(column))
    except (TypeError, ValueError, NotImplementedError):
        raise _no_column(name, column) from None


def _no_column(name: object, column: object) -> EncodeError:
    message = f"{name}: a column is a list or an array, or one value for all, not {shown(column)}"
    return EncodeError(message, str(name))


def _is_from(library: str, value: object) -> bool:
    """Asking by name spares us importing the library."""
    kind: type = type(value)
    return library in _libraries_of(kind)


@lru_cache
def _libraries_of(kind: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in kind.__mro__)


def _speaks_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def _arrow() -> ModuleType:
    return require("bitlayout.columns.given.arrow", "arrow", "Arrow input")


def _from_arrow(name: object, array: Any, has_escapes: bool = False) -> GivenColumn:
    given: GivenColumn = _arrow().ArrowColumn(str(name), array, has_escapes)
    return given


def _from_a_frames_arrow(name: object, array: Any) -> GivenColumn:
    if require("bitlayout.columns.arrow_escapes", "arrow", "Arrow input").spells_bytes(array):
        raise _ambiguous_escapes(name)
    return _from_arrow(name, array)


def _ambiguous_escapes(name: object) -> EncodeError:
    """A data frame drops the mark by which our Parquet files say that their text has escapes."""
    message = (
        f"{name}: holds text such as \\udcff, which may stand for a byte that is not UTF-8; "
        "read its Parquet file with pyarrow, or give the column as a list to pack it as it is"
    )
    return EncodeError(message, str(name))


def _from_polars(name: object, series: Any) -> GivenColumn:
    # Arrow has no type for these.
    is_exotic = any(word in str(series.dtype) for word in ("128", "Object"))
    if not is_exotic and find_spec("pyarrow"):
        return _from_a_frames_arrow(name, series.to_arrow())
    if not is_exotic and (series.dtype.is_integer() or series.dtype.is_float()):
        gaps = any_or_none(series.is_null().to_numpy())
        return ArrayColumn(series.fill_null(0).to_numpy(), gaps)
    return ListColumn(series.to_list())


def _from_pandas(name: object, column: Any) -> GivenColumn:
    """A series, an index or an array."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        values = column.to_numpy()
        return _from_pandas_objects(name, values) if dtype.kind == "O" else ArrayColumn(values)
    array = getattr(column, "array", column)
    if dtype.name == "category":  # Its own conversion makes floats of integers beside a null.
        return CodedColumn(array.codes, array.categories.tolist())
    if str(getattr(dtype, "storage", "")).startswith("pyarrow"):
        if getattr(dtype, "has_escapes", False):  # The dtypes of our own Dask frames say so.
            return _from_arrow(name, array.__arrow_array__(), has_escapes=True)
        return _from_a_frames_arrow(name, array.__arrow_array__())
    gaps = np.array(array.isna())
    plain = getattr(dtype, "numpy_dtype", None)
    if plain is not None and plain.kind in "biuf":
        return ArrayColumn(array.to_numpy(plain, na_value=plain.type(0)), any_or_none(gaps))
    values = np.array(column.to_numpy(object), object)
    values[gaps] = None
    return _from_pandas_objects(name, values)


def _from_pandas_objects(name: object, objects: Array) -> GivenColumn:
    """`pandas.NA` and `NaT` are gaps. Among objects, a NaN is a value."""
    if ESCAPE.search("\0".join(value for value in objects if isinstance(value, str))):
        raise _ambiguous_escapes(name)
    values, gaps = objects.copy(), import_module("pandas").isna(objects)
    gaps[gaps] = [not isinstance(value, float) for value in values[gaps]]
    values[gaps] = None
    return ListColumn(values.tolist())
