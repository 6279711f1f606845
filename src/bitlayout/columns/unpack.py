"""Records to the parts of columns, and those to NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitlayout.columns import row_by_row, texts
from bitlayout.columns.allocation import new_arrays, recipe_for
from bitlayout.columns.checker import Checker
from bitlayout.columns.column import Column
from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.lowering.unpacking import Target, unpacking
from bitlayout.columns.program_runner import ProgramRunner
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.compiler.fast_forms import TextForm
from bitlayout.compiler.plan import Plan
from bitlayout.engines.python import PythonEngine

# The arrays that a program fills, by the keys that `lowering/unpacking.py` lists.
Parts = dict[Any, Array]


class Unpacker:
    """One program for a choice of columns. With a `checker`, it checks the records as well."""

    def __init__(
        self,
        engine: PythonEngine,
        columns: Sequence[Column],
        target: Target,
        checker: Checker | None,
    ) -> None:
        self.columns, self._target, self._checker = columns, target, checker
        self._checks_apart = checker is not None and not checker.is_fast
        rules = engine.rules if checker and checker.is_fast else ()
        self._slow_columns: list[Column] = []
        try:
            program = unpacking(engine.plan, rules, columns, target)
        except NoFastForm:
            self._slow_columns = [one for one in columns if not _is_fast(engine.plan, one)]
            fast_columns = [one for one in columns if one not in self._slow_columns]
            program = unpacking(engine.plan, rules, fast_columns, target)
        self._outputs, self._aliases = program.outputs, program.aliases
        self._runner = ProgramRunner(program.listing, engine)
        self._recipe = recipe_for(program.outputs)
        is_all_in_c = target == "numpy" and not (self._slow_columns or self._checks_apart)
        self._native = self._runner.native if is_all_in_c else None
        self._parts_are_columns = not self._slow_columns and not any(
            column.is_nullable or isinstance(column.form, TextForm) for column in columns
        )

    def small_buffer(self, buffer: object) -> dict[str, Array] | None:
        """The columns of a small, plain buffer of good records, in one C call; else None."""
        if self._native is None:
            return None
        parts: Parts | None = self._native.unpack(buffer, self._recipe)
        return parts if parts is None or self._parts_are_columns else self.arrays(parts)

    def parts(self, rows: RecordBuffer, threads: int | None, into: Parts | None = None) -> Parts:
        """`into` has arrays to use for some of the values, in place of new ones."""
        into = into or {}
        parts = new_arrays([one for one in self._outputs if one.key not in into], rows.length)
        parts |= into
        buffers = [np.asarray(parts[output.key]) for output in self._outputs]
        reported = self._runner.run(rows, buffers, None, threads)
        if self._checker and (reported or self._checks_apart):
            self._checker.require(rows, threads)
        for key, original in self._aliases.items():
            parts[key] = parts[original]
        for column in self._slow_columns:
            parts |= row_by_row.parts_of(column, rows, self._target)
        return parts

    def arrays(self, parts: Parts) -> dict[str, Array]:
        if self._parts_are_columns:
            return parts
        arrays: dict[str, Array] = {}
        for column in self.columns:
            values = values_of(column, parts)
            if column.is_nullable:
                values = np.ma.MaskedArray(values, parts[column.name, "mask"])
            arrays[column.name] = values
        return arrays


def values_of(column: Column, parts: Parts) -> Array:
    values = parts[column.name]
    if isinstance(column.form, TextForm) and values.dtype == np.uint8:
        return texts.strings(values, column.form)
    return values


def _is_fast(plan: Plan, column: Column) -> bool:
    try:
        unpacking(plan, (), [column])
    except NoFastForm:
        return False
    return True
