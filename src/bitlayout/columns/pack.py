"""Columns to records."""

from typing import Any

import numpy as np

from bitlayout.columns.allocation import aligned_bytes
from bitlayout.columns.column import Column, any_in_row, columns_of
from bitlayout.columns.encoding import Encoded, cell, encoded, row_of
from bitlayout.columns.inputs import Input, inputs_of
from bitlayout.columns.lanes import Writing, integers_of
from bitlayout.columns.mover import Mover
from bitlayout.columns.rows import Array, Rows
from bitlayout.columns.survey import Survey
from bitlayout.compiler.plan import FieldPlan
from bitlayout.engines.buffers import byte_view
from bitlayout.engines.draft import fill_arms
from bitlayout.engines.given import no_such_field
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.wording import counted, shown


def pack_columns(engine: PythonEngine, table: Any, base: Any, threads: object) -> memoryview:
    plan, mover, inputs = engine.plan, Mover(engine, threads), inputs_of(table)
    columns = columns_of(plan).by_name
    for name in inputs:
        if name not in columns and name not in plan.fields:
            raise EncodeError(no_such_field(plan, name, columns), str(name))
    bases = None if base is None else _base_view(base)
    rows = _new_rows(engine.size, _length(inputs, bases, engine.size))
    if not rows.length:
        return rows.data
    suspects = np.zeros(rows.length, bool)
    if all(name in columns for name in inputs):
        given = {columns[name]: encoded(columns[name], one) for name, one in inputs.items()}
        any_suspect = _write(engine, mover, rows, given, bases, suspects)
    else:  # A nested layout is given as whole records or mappings.
        suspects[:] = any_suspect = True
    for row in map(int, np.flatnonzero(suspects)) if any_suspect else ():
        span = slice(row * rows.size, (row + 1) * rows.size)
        record = None if bases is None else engine.record(bases[span].tobytes())
        try:
            rows.data[span] = engine.front.pack(record, **_row_values(engine, inputs, row))
        except EncodeError as error:
            error.row = row
            raise
    return rows.data


def _base_view(base: object) -> memoryview:
    try:
        return byte_view(base)
    except DecodeError as error:
        raise EncodeError(f"base: {error}") from None


def _length(inputs: dict[Any, Input], bases: memoryview | None, size: int) -> int:
    lengths = {name: len(given.values) for name, given in inputs.items()}
    if not lengths and bases is None:
        raise EncodeError("needs at least one column, to know how many records to make")
    first, length = next(iter(lengths.items()), (None, len(bases or b"") // size))
    for name, other in lengths.items():
        if other != length:
            message = (
                f"columns differ in length: {shown(name)} has {other}, {shown(first)} {length}"
            )
            raise EncodeError(message, name)
    if bases is not None and len(bases) != length * size:
        wanted = f"{counted(length, 'record')} ({length * size} bytes)"
        raise EncodeError(f"base must hold {wanted}, but has {counted(len(bases), 'byte')}")
    return length


def _new_rows(size: int, length: int) -> Rows:
    return Rows(aligned_bytes(size * length).data, size, length, size)


def _write(
    engine: PythonEngine,
    mover: Mover,
    rows: Rows,
    given: dict[Column, Encoded],
    bases: memoryview | None,
    suspects: Array,
) -> bool:
    """Fill `rows`, and mark those that need a second look. True if there are any."""
    plan, writings = engine.plan, [one.writing for one in given.values()]
    new = plan.shape.order.to_bytes(plan.preset.bits, rows.size)
    any_suspect = mover.insert(rows, writings, new if bases is None else bases, suspects)
    if plan.armed and bases is None:
        _fill_arms(engine, mover, rows, writings, new)
    survey = Survey(engine, mover, rows)
    doubts = [survey.suspects(), *(one.suspects for one in given.values())]
    for column, (writing, missing, _) in given.items() if plan.shares_bits else ():
        doubts.append(any_in_row(_overwritten(column, writing, column.raw(mover, rows))))
        if column.conditions:
            fine = survey.present(column) | (False if missing is None else missing)
            doubts.append(any_in_row(~fine))
    for doubt in doubts:
        if doubt is not None and doubt.any():
            suspects |= doubt
            any_suspect = True
    return any_suspect


def _overwritten(column: Column, writing: Writing, found: Array) -> Array:
    """Where another view has since changed what this column wrote."""
    changed = (integers_of(writing, writing.values) - np.uint64(writing.offset)) ^ found
    top = changed[..., -1:] if column.raw_tail else changed
    top <<= np.uint64(56 if column.is_blob else -column.width % 64)
    return np.asarray((changed != 0) & (True if writing.skip is None else ~writing.skip))


def _fill_arms(
    engine: PythonEngine, mover: Mover, rows: Rows, writings: list[Writing], new: bytes
) -> None:
    """Defaults depend only on the selectors, so they are worked out once for each setting."""
    taken = _new_rows(rows.size, rows.length)
    marks = [
        Writing(one.lanes, np.full(one.values.shape, -1, np.int8), True, one.skip)
        for one in writings
    ]
    mover.insert(taken, marks, bytes(rows.size), np.zeros(rows.length, bool))
    survey = Survey(engine, mover, rows)
    examples, likes = survey.arms(taken)
    selectors = engine.shuffle(survey.selector_mask())
    templates = bytearray()
    for row in examples:
        kept = bytearray(a & b for a, b in zip(survey.image(taken, row), selectors, strict=True))
        parts = zip(engine.shuffle(new), survey.image(rows, row), kept, strict=True)
        image = bytearray(old & ~mask | given & mask for old, given, mask in parts)
        fill_arms(engine.plan, image, kept)
        templates += engine.shuffle(image)
    data, mask = rows.matrix(0, rows.length), taken.matrix(0, rows.length)
    data[:] = data & mask | np.frombuffer(templates, np.uint8).reshape(-1, rows.size)[likes] & ~mask


def _row_values(engine: PythonEngine, inputs: dict[Any, Input], row: int) -> dict[str, Any]:
    columns = columns_of(engine.plan).by_name
    values = {name: row_of(one, row) for name, one in inputs.items() if name not in columns}
    whole = set(values)
    for name, given in inputs.items():
        if column := columns.get(name):
            if (outer := column.leaf.chain[0].name) in whole:
                raise EncodeError(f"{name!r} is given twice, the other time within {outer!r}", name)
            _place(values, column.leaf.chain, cell(column, row_of(given, row)), name)
    return values


def _place(values: dict[str, Any], chain: tuple[FieldPlan, ...], value: Any, name: str) -> None:
    """Put a column's value into nested mappings and lists."""
    if _is_empty(value):
        return
    field, *rest = chain
    if not rest:
        values[field.name] = value
    elif not field.site.count:
        _place(values.setdefault(field.name, {}), tuple(rest), value, name)
    elif not isinstance(value, list) or len(value) != field.site.count:
        wanted = f"{counted(field.site.count, 'value')}, one for each element of {field.name}"
        raise EncodeError(f"{name}: needs {wanted}, not {shown(value)}", name)
    else:
        elements = values.setdefault(field.name, [{} for _ in value])
        for element, item in zip(elements, value, strict=True):
            _place(element, tuple(rest), item, name)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list) and bool(value) and all(map(_is_empty, value)))
