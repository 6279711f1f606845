"""How entries follow each other in a sequential layout, which can't simply say where each is."""

from typing import NamedTuple

from bitlayout.importers.xtce.shapes import ALWAYS, Array, Entry, Shape, is_fixed, width_of
from bitlayout.importers.xtce.tree import Untaken


class Placing(NamedTuple):
    # How many bits of its first byte come before it; None if that varies.
    phase: int | None
    skip: int = 0
    # The byte up to which a gap of varying size runs first.
    gap_to: int | None = None


class Cursor:
    """The end of the sequence so far. Bits count from the start of the layout."""

    def __init__(self) -> None:
        self.position: int | None = 0
        self.phase: int | None = 0
        self._least = 0
        # Whether an entry that follows the latest one starts at the sequence's end.
        self._is_in_step = True

    def place(self, entry: Entry, start: int | None) -> Placing:
        """Raises `Untaken`, and then nothing has moved."""
        placing, width = self._placing(entry, start), width_of(entry.shape)
        if placing.phase and not is_fixed(_element(entry.shape)):
            raise Untaken("its size varies, and it starts within a byte")
        is_certain = entry.condition == ALWAYS
        end = None if start is None or width is None or not is_certain else start + width
        # Where an entry is absent, the next follows the one before, and not its gap.
        self._is_in_step = is_certain or self._follows_the_end(entry, start)
        bits = _odd_bits(entry.shape)
        phase = None if placing.phase is None or bits is None else (placing.phase + bits) % 8
        self.position, self.phase = end, phase if is_certain or phase == self.phase else None
        if is_certain:
            self._least = (self._least + placing.skip if start is None else start) + (width or 0)
        return placing

    def _follows_the_end(self, entry: Entry, start: int | None) -> bool:
        if start is None or entry.skip is None:
            return self._is_in_step
        return start - entry.skip == self.position

    def _placing(self, entry: Entry, start: int | None) -> Placing:
        if start is None:
            if entry.skip is None or entry.skip < 0 or not self._is_in_step:
                raise Untaken("its place varies, and is not after the entries before it")
            phase = None if self.phase is None else (self.phase + entry.skip) % 8
            return Placing(phase, entry.skip)
        if start < self._least:
            raise Untaken("it goes back among the entries of a packet whose size varies")
        if self.position is None:
            return Placing(start % 8, start % 8, gap_to=start // 8)
        return Placing(start % 8, start - self.position)


def _element(shape: Shape) -> Shape:
    return shape.element if isinstance(shape, Array) else shape


def _odd_bits(shape: Shape) -> int | None:
    """Those beyond whole bytes. Only an array's may vary."""
    width = width_of(shape)
    if width is None:
        return None if (width_of(_element(shape)) or 0) % 8 else 0
    return width % 8
