"""Records to columns."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np

from bitlayout.columns.allocation import new_arrays
from bitlayout.columns.column import Column, columns_of, spread
from bitlayout.columns.decoding import values_of
from bitlayout.columns.mover import Mover
from bitlayout.columns.rows import Array, Rows
from bitlayout.columns.survey import Survey
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import DecodeError
from bitlayout.wording import shown, suggestion


def unpack_columns(
    engine: PythonEngine,
    rows: Rows,
    fields: Iterable[str] | None,
    out: Mapping[str, Array] | None,
    threads: object,
) -> dict[str, Array]:
    mover, columns = Mover(engine, threads), columns_of(engine.plan).chosen(fields)
    if out is not None:
        _check_out(out, {column.name: column for column in columns}, rows)
    arrays = new_arrays([c for c in columns if c.name not in out] if out else columns, rows.length)
    if out:
        arrays |= out
        arrays = {column.name: arrays[column.name] for column in columns}
    jobs = [(column.direct, arrays[column.name]) for column in columns if column.direct]
    survey = Survey(engine, mover, rows)
    # The caller's own arrays must wait until the checks have passed.
    if not out:
        mover.queue(rows, jobs)
    _check_rows(engine, survey, rows)
    mover.extract(rows, jobs if out else ())
    for column in columns:
        array = arrays[column.name]
        if not column.direct:
            np.asarray(array)[...] = values_of(column, column.raw(mover, rows))
        if column.conditions:
            masked = array if isinstance(array, np.ma.MaskedArray) else np.ma.MaskedArray(array)
            masked.soften_mask().mask = spread(~survey.present(column), array.shape)
            arrays[column.name] = masked
    return arrays


def _check_rows(engine: PythonEngine, survey: Survey, rows: Rows) -> None:
    suspects = survey.suspects()
    for row in () if suspects is None else map(int, np.flatnonzero(suspects)):
        try:
            engine.front.unpack(rows.record(row))
        except DecodeError as error:
            error.row = row
            raise


def _check_out(out: Mapping[str, Array], columns: Mapping[str, Column], rows: Rows) -> None:
    if not isinstance(out, Mapping):
        raise DecodeError(f"out must map column names to arrays, not be {shown(out)}")
    for name, array in out.items():
        if name not in columns:
            raise DecodeError(
                f"out has no use for {shown(name)}; {suggestion(name, columns)}", name
            )
        column = columns[name]
        shape = (rows.length, *column.shape)
        if not isinstance(array, np.ndarray):
            found = f"a {type(array).__name__}"
        elif (array.dtype, array.shape) != (column.dtype, shape):
            found = f"{array.dtype} of shape {array.shape}"
        elif not array.flags.carray:
            found = "not contiguous and aligned" if array.flags.writeable else "read-only"
        elif np.ma.isMaskedArray(array) and not column.conditions:
            found = "masked"
        elif np.may_share_memory(array, np.frombuffer(rows.data, np.uint8)):
            found = "part of the input"
        else:
            continue
        wanted = f"a writable array of {column.dtype} and shape {shape}"
        raise DecodeError(f"out[{name!r}] must be {wanted}, but is {found}", name)
    for first, second in combinations(out, 2):
        if np.may_share_memory(out[first], out[second]):
            raise DecodeError(f"out[{first!r}] and out[{second!r}] share memory", second)
