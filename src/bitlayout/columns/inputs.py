"""Columns from mappings, Arrow, pandas and Polars, as NumPy arrays with nothing rounded."""

from collections import Counter
from collections.abc import Mapping, Set
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from bitlayout.columns.rows import Array
from bitlayout.errors import EncodeError
from bitlayout.wording import shown


class Input(NamedTuple):
    """One column as given. `missing` marks nulls, and has the shape of `values`."""

    values: Array
    missing: Array | None = None


def _library(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def inputs_of(table: Any) -> dict[Any, Input]:
    if _library(table) == "pyarrow" and hasattr(table, "column_names"):
        pairs = list(zip(table.column_names, table.columns, strict=True))
    elif _library(table) == "polars" and hasattr(table, "get_columns"):
        pairs = [(series.name, series) for series in table.get_columns()]
    elif isinstance(table, Mapping) or (hasattr(table, "columns") and hasattr(table, "items")):
        pairs = list(table.items())
    elif isinstance(table, np.ndarray) and table.dtype.names:
        pairs = [(name, table[name]) for name in table.dtype.names]
    else:
        raise EncodeError(
            f"needs a mapping, an Arrow table or a data frame, not {type(table).__name__}"
        )
    for name, times in Counter(name for name, _ in pairs).items():
        if times > 1:
            raise EncodeError(f"the column {shown(name)} is given twice", str(name))
    return {name: _input(name, column) for name, column in pairs if column is not None}


def _input(name: object, column: Any) -> Input:
    library = _library(column)
    if library == "pyarrow":
        from bitlayout.columns.arrow import input_of

        return input_of(column)
    if library == "pandas" and hasattr(column, "to_numpy"):
        return _from_pandas(column)
    if library == "polars" and column.dtype.is_numeric() and "128" not in str(column.dtype):
        return Input(column.fill_null(0).to_numpy(), _or_none(column.is_null().to_numpy()))
    if library == "polars":
        return objects(column.to_list())
    if isinstance(column, np.ndarray) and column.ndim:
        masked = np.ma.isMaskedArray(column)
        return Input(np.asarray(column), _or_none(np.ma.getmaskarray(column)) if masked else None)
    if isinstance(column, (str, Mapping, Set, np.ndarray)) or not hasattr(column, "__len__"):
        message = f"{name}: a column is a list or an array, one value a record, not {shown(column)}"
        raise EncodeError(message, str(name))
    return objects(column)


def objects(items: Any) -> Input:
    """Python values, in a number dtype only where that changes none of them."""
    kinds = set(map(type, items))
    if kinds in ({int, NoneType}, {float, NoneType}):
        (kind,) = kinds - {NoneType}
        values = objects([kind() if item is None else item for item in items]).values
        return Input(values, np.array([item is None for item in items]))
    if kinds in ({float}, {bool}):
        return Input(np.array(items))
    if kinds == {int}:
        least, most = min(items), max(items)
        if least >= -(2**63) and most < (2**63 if least < 0 else 2**64):
            return Input(np.fromiter(items, np.int64 if least < 0 else np.uint64, len(items)))
    return Input(np.fromiter(items, object, len(items)))


def _or_none(missing: Array) -> Array | None:
    return missing if missing.any() else None


def _from_pandas(series: Any) -> Input:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return Input(series.to_numpy())
    if hasattr(series.dtype, "pyarrow_dtype"):
        return _input(None, series.array.__arrow_array__())
    missing = np.array(series.isna())
    dtype = getattr(series.dtype, "numpy_dtype", None)
    if dtype is not None and dtype.kind in "biuf":
        return Input(series.to_numpy(dtype, na_value=dtype.type(0)), _or_none(missing))
    if (
        series.dtype.name == "category"
    ):  # Its own conversion makes floats of integers beside a null.
        labels = np.array([*series.array.categories.tolist(), None], object)
        return Input(labels[series.array.codes])
    values = np.array(series.to_numpy(object), object)
    if isinstance(series.dtype, np.dtype):  # Among objects, a NaN is a value and not a gap.
        missing &= [not isinstance(value, float) for value in values]
    values[missing] = None
    return Input(values)
