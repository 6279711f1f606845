"""A DBC file's messages and signals, with all that its statements say about them."""

from dataclasses import dataclass, field

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK, STANDARD_ID_MASK
from bitlayout.importers.imported import Origin
from bitlayout.numeric import IntType

Number = int | float


@dataclass(eq=False)
class Signal:
    name: str
    origin: Origin
    start: int
    width: int
    is_motorola: bool
    is_signed: bool
    is_float: bool
    is_text: bool
    # None if they can't be read.
    factors: tuple[Number, Number] | None
    minimum: Number
    maximum: Number
    unit: str
    # `M` for a multiplexer, `m3` for a signal that exists while its multiplexer is 3, or `m3M`.
    marker: str
    comment: str | None = None
    labels: dict[int, str] = field(default_factory=dict)
    start_value: Number | None = None
    multiplexer: "Signal | None" = None
    # Inclusive ranges of the multiplexer's stored number.
    multiplexer_ranges: list[tuple[int, int]] = field(default_factory=list)
    # Why it must be left out.
    doubt: str = ""

    def stored(self, number: int) -> int:
        """A signed signal's numbers are often given by their bits, as 255 for -1."""
        is_pattern = self.is_signed and number > 0 and number.bit_length() == self.width
        return number - (1 << self.width) if is_pattern and not self.is_float else number

    @property
    def storable(self) -> NumberSet:
        type = IntType(self.width, self.is_signed and not self.is_float)
        return NumberSet.between(type.min, type.max)


@dataclass
class Message:
    name: str
    origin: Origin
    # As statements refer to it, with the top bit set for an extended frame.
    key: int
    size: int
    signals: list[Signal] = field(default_factory=list)
    comment: str | None = None
    is_j1939: bool = False

    @property
    def id(self) -> int:
        return self.key & EXTENDED_ID_MASK

    @property
    def is_extended(self) -> bool:
        return self.key > STANDARD_ID_MASK


def is_whole(number: Number) -> bool:
    return isinstance(number, int) or number.is_integer()
