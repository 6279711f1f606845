"""A tile's rows as planes of words: records, or the rows of a column that holds arrays."""

import numpy as np

from bitlayout.columns.machine.assembler import Assembler
from bitlayout.columns.machine.instructions import WORD_BITS, WORD_ONES, rotated
from bitlayout.columns.machine.runs import Runs, composed
from bitlayout.columns.machine.steps import Operand, Register, Step
from bitlayout.columns.machine.vectors import Words, moves
from bitlayout.columns.record_buffer import Array
from bitlayout.numeric import round_up_div

# Rows are loaded and stored four words at a time.
_QUAD_WORDS = 4


class Planes:
    """Records of `size` bytes, whose words are big-endian if `swapped`.

    They start with no content. Those that `will_change` are copied from at each read.
    """

    def __init__(self, assembler: Assembler, size: int, swapped: bool, will_change: bool) -> None:
        self.assembler, self.size, self.swapped = assembler, size, swapped
        self.word_count = round_up_div(size, 4)
        # Goes up with each write.
        self.version = 0
        self._will_change = will_change
        self._register = Register(_QUAD_WORDS * round_up_div(self.word_count, _QUAD_WORDS))
        self._has_content = np.zeros(self._register.planes, bool)
        self._loaded_quads: dict[int, None] = {}
        self._load: Step | None = None

    def load(self, buffer: int) -> "Planes":
        self._has_content[:] = True
        self._load = Step("load_rows", self._register, (), self._register.planes)
        self._load.integers, self._load.table = (buffer, self.swapped), []
        self.assembler.add(self._load)
        if self._will_change:
            self._need(np.arange(self.word_count))
        return self

    def fill(self, row: bytes) -> "Planes":
        """Every row holds these bytes, and ones after them."""
        self._has_content[:] = True
        padded = row.ljust(4 * self.word_count, b"\xff")
        table = np.frombuffer(padded, ">u4" if self.swapped else "<u4")
        self.assembler.add(Step("fill", self._register, (), self.word_count, table=table))
        return self

    def store(self, buffer: int) -> None:
        operands, depth = (Operand(self._register),), self._register.planes
        self.assembler.add(Step("store_rows", None, operands, depth, (buffer, self.swapped)))

    def read(self, runs: Runs) -> Words:
        self._need(runs.plane)
        if len(runs.plane) == 1 and not self._will_change:
            plane = Words(self.assembler, Operand(self._register, int(runs.plane[0])), 1)
            return plane.bits(int(runs.rotation[0]), int(runs.mask[0]))
        keep = np.where(np.diff(runs.element, prepend=-1) == 0, WORD_ONES, 0)
        table = moves(runs.element, runs.plane, runs.rotation, runs.mask, keep)
        result = Register(runs.depth)
        self.assembler.add(Step("move", result, (Operand(self._register),), 1, table=table))
        most = int(np.bitwise_or.reduce(runs.mask))
        read_from = None if self._will_change else (Operand(self._register), runs)
        return Words(self.assembler, Operand(result), runs.depth, most, read_from=read_from)

    def read_whole(self) -> Words:
        """Every word. Bytes past the row's end are anything."""
        planes = np.arange(self.word_count)
        return self.read(Runs(planes, planes, 0 * planes, np.full(len(planes), WORD_ONES)))

    def write(self, runs: Runs, value: Words, where: Words | None = None) -> None:
        """The bits of `value` that the runs hold; with `where`, only for flagged elements."""
        source = None if where or value.depth != runs.depth else _unmoved(value)
        if source:
            direct = composed(source[1], runs)
            # The bits that have no run must be made zeros, which a plane's first move does.
            is_fresh = not self._has_content[runs.plane].any()
            has_all_planes = len(np.unique(direct.plane)) == len(np.unique(runs.plane))
            if _bit_count(direct) == _bit_count(runs) or (is_fresh and has_all_planes):
                self._move(direct, (source[0],))
                return
        self._move(runs, tuple(one.repeated(runs.depth).operand for one in (value, where) if one))

    def _move(self, runs: Runs, operands: tuple[Operand, ...]) -> None:
        order = np.argsort(runs.plane, kind="stable")
        element, plane, rotation, mask = (column[order] for column in runs)
        mask = rotated(mask, -rotation)
        is_first = (np.diff(plane, prepend=-1) != 0) & ~self._has_content[plane]
        keep = np.where(is_first, 0, WORD_ONES ^ mask)
        self._has_content[plane] = True
        table = moves(plane, element, -rotation % WORD_BITS, mask, keep)
        operation = "move_where" if len(operands) > 1 else "move"
        self.assembler.add(Step(operation, self._register, operands, 1, table=table))
        self.version += 1

    def _need(self, planes: Array) -> None:
        """Of a large record, only the words that something reads are loaded."""
        if self._load:
            for quad in np.unique(planes // _QUAD_WORDS).tolist():
                if quad not in self._loaded_quads:
                    self._loaded_quads[quad] = None
                    self._load.table.append(quad)


def _unmoved(value: Words) -> tuple[Operand, Runs] | None:
    """Where a value's bits came from, if all that happened to them is a move."""
    if value.origin is None:
        return value.read_from
    source, rotation, mask = value.origin
    each = np.arange(value.depth)
    return source.operand, Runs(each, each, np.full_like(each, rotation), np.full_like(each, mask))


def _bit_count(runs: Runs) -> int:
    return int(np.unpackbits(runs.mask.astype(np.uint32).view(np.uint8)).sum())
