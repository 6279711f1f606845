"""Which of many records break some rules."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.lowering.unpacking import unpacking
from bitlayout.columns.program_runner import ProgramRunner, in_shares
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.compiler.rules import Rule
from bitlayout.engines.checks import broken_rules, data_error
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import native
from bitlayout.errors import DecodeError
from bitlayout.schema.faults import Fault

# As `Checked` in `native/records/rules.h`.
_HOLD, _BROKEN, _NEEDS_PYTHON = range(3)
# The native engine checks a record in the time that a program takes over this many bytes.
_BYTES_LIKE_A_CHECK = 128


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
            verdicts = self._verdicts(rows, threads)
            failing = verdicts == _BROKEN
            for row in np.flatnonzero(verdicts == _NEEDS_PYTHON).tolist():
                failing[row] = self._fault(rows, row) is not None
        elif self._rules:
            self._runner.run(rows, (), failing, threads)
        return failing

    def mark_doubtful(self, rows: RecordBuffer, doubtful: Array, threads: int | None) -> bool:
        """For rules that no program runs. Mark each row that may break one, and say if any does."""
        doubtful |= self._verdicts(rows, threads) != _HOLD
        return bool(doubtful.any())

    def _verdicts(self, rows: RecordBuffer, threads: int | None) -> Array:
        """Those of the native engine, which goes from record to record without the GIL."""
        verdicts, engine = np.full(rows.length, _NEEDS_PYTHON, np.uint8), self._engine
        if self._rules is engine.rules and engine.runner is not engine:
            work = partial(native.check_rows, engine.runner, rows, verdicts)
            in_shares(work, rows.length, max(rows.size, _BYTES_LIKE_A_CHECK), threads)
        return verdicts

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
