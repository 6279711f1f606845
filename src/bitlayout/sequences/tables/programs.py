"""What one sequential codec's bulk calls need, each made on first use and then kept."""

from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from bitlayout.extras import require
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tables.buckets import Bucket
from bitlayout.sequences.tables.packer import TablePacker
from bitlayout.sequences.tables.places import locate
from bitlayout.sequences.tables.reader import Reader

if TYPE_CHECKING:
    from bitlayout.sequences.tables.arrays import Tabler

_CHOICES_KEPT = 32


class SequencePrograms:
    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine
        self.locate = partial(locate, engine.plan.name)
        self.tabler = lru_cache(_CHOICES_KEPT)(self._new_tabler)

    @cached_property
    def checker(self) -> Reader:
        """It gathers each record's size, and no more."""
        return Reader(self._engine, Bucket("size", 0, self._engine.top))

    @cached_property
    def packer(self) -> TablePacker:
        return TablePacker(self._engine)

    def _new_tabler(self, names: tuple[str, ...] | None, labels: bool) -> "Tabler":
        arrays = require("bitlayout.sequences.tables.arrays", "arrow", "Arrow output")
        tabler: Tabler = arrays.Tabler(self._engine, names, labels)
        return tabler
