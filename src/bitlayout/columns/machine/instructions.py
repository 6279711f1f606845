"""The instructions of the bulk machine.

The machine works on a tile of records at a time. A *plane* is one 32-bit word for each record of
the tile. An operand is `depth` planes in a row, one for each element of an array; a real (a
float64) takes two planes for each. A *flag* is a word that is 0 or 1.

`numpy_program.py` states what each operation does, and `native/columns/` does the same in C.
"""

from typing import Any, NamedTuple

WORD_BITS = 32
WORD_ONES = 0xFFFF_FFFF
# What narrowing to a float format gives for a value that the format refuses.
REFUSED = WORD_ONES
# In place of a row's bytes: the buffer holds one bit for each row, as Arrow packs them.
ONE_BIT = 0


class Instruction(NamedTuple):
    operation: str
    # The first planes of the result and of the operands a, b and c.
    places: tuple[int, int, int, int]
    depth: int
    # Called x, y and z, and p and q.
    integers: tuple[int, int, int]
    reals: tuple[float, float]
    # Words in the machine's own byte order.
    table: bytes
    # A checksum's coverage, or a float format.
    detail: Any


class Demand(NamedTuple):
    """What a program needs of one of its buffers. The first holds the records."""

    row_bytes: int
    is_written: bool


class Listing(NamedTuple):
    instructions: tuple[Instruction, ...]
    planes: int
    demands: tuple[Demand, ...]


def rotated(word: Any, left: Any) -> Any:
    """Of ints, or of arrays of uint32."""
    return (word << left % WORD_BITS | word >> -left % WORD_BITS) & WORD_ONES
