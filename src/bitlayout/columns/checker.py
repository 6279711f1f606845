"""Which of many records break some rules."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.lowering.unpacking import unpacking
from bitlayout.columns.program_runner import ProgramRunner
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.compiler.rules import Rule
from bitlayout.engines.checks import broken_rules, data_error
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import DecodeError
from bitlayout.schema.faults import Fault


class Checker:
    def __init__(self, engine: PythonEngine, rules: Sequence[Rule]) -> None:
        self._engine, self._rules = engine, rules
        self._runner: ProgramRunner | None
        try:
            self._runner = ProgramRunner(unpacking(engine.plan, rules).listing, engine)
        except NoFastForm:
            self._runner = None

    @property
    def is_fast(self) -> bool:
        return self._runner is not None

    def failing(self, rows: RecordBuffer, threads: int | None = None) -> Array:
        """A bool for each row."""
        failing = np.zeros(rows.length, bool)
        if self._runner is None:
            failing[:] = [self._fault(rows, row) is not None for row in range(rows.length)]
        elif self._rules:
            self._runner.run(rows, (), failing, threads)
        return failing

    def require(self, rows: RecordBuffer, threads: int | None) -> None:
        """Raise the first bad row's error."""
        for row in map(int, np.flatnonzero(self.failing(rows, threads))):
            if fault := self._fault(rows, row):
                error = data_error(DecodeError, fault.path, fault.message)
                error.row = row
                raise error

    def _fault(self, rows: RecordBuffer, row: int) -> Fault | None:
        engine = self._engine
        if self._rules is engine.rules and engine.runner is not engine:
            with suppress(DecodeError):  # C accepts a good record far sooner.
                engine.runner.unpack(rows.record(row))
                return None
        image = engine.shuffle(rows.record(row))
        return next(broken_rules(self._rules, engine.plan, image), None)
