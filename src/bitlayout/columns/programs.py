"""One codec's bulk programs, each made on first use and then kept."""

from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

from bitlayout.columns.checker import Checker
from bitlayout.columns.column import Columns
from bitlayout.columns.out import checked_out, unpack_into
from bitlayout.columns.pack import Packer
from bitlayout.columns.record_buffer import Array, RecordBuffer, locate
from bitlayout.columns.unpack import Unpacker
from bitlayout.engines.python import PythonEngine
from bitlayout.extras import require

if TYPE_CHECKING:
    from bitlayout.columns.arrow import Tabler

Names = tuple[str, ...] | None
_CHOICES_KEPT = 32


class Programs:
    def __init__(self, engine: PythonEngine) -> None:
        self._engine = engine
        self.locate = partial(locate, engine.plan)
        self.unpacker = lru_cache(_CHOICES_KEPT)(self._new_unpacker)
        self.tabler = lru_cache(_CHOICES_KEPT)(self._new_tabler)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self._engine, self._engine.rules)

    @cached_property
    def packer(self) -> Packer:
        return Packer(self._engine, self._columns, self.checker)

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self._engine.plan)

    def _new_unpacker(self, names: Names, checks: bool = True) -> Unpacker:
        checker = self.checker if checks else None
        return Unpacker(self._engine, self._columns.chosen(names), "numpy", checker)

    def _new_tabler(self, names: Names, labels: bool) -> "Tabler":
        arrow = require("bitlayout.columns.arrow", "arrow", "Arrow output")
        columns = self._columns.chosen(names)
        unpacker = Unpacker(
            self._engine, columns, "labelled_arrow" if labels else "arrow", self.checker
        )
        tabler: Tabler = arrow.Tabler(self._engine.plan, unpacker, labels)
        return tabler

    def unpack_columns(
        self, rows: RecordBuffer, names: Names, out: Mapping[str, Any] | None, threads: int | None
    ) -> dict[str, Array]:
        if out is None:
            unpacker = self.unpacker(names)
            return unpacker.arrays(unpacker.parts(rows, threads))
        unpacker = self.unpacker(names, checks=False)
        out = checked_out(out, unpacker, rows)
        # The caller's own arrays must wait until the checks have passed.
        self.checker.require(rows, threads)
        return unpack_into(out, unpacker, rows, threads)
