"""Registers and fields as a table gives them, before they become layouts."""

from dataclasses import dataclass, field, replace

from bitlayout.importers.imported import Keys, Origin
from bitlayout.importers.tables.arrays import Indexed
from bitlayout.importers.tables.cell_types import CellType
from bitlayout.importers.tables.cells import Ranges, bits_in


@dataclass
class TableField:
    """`name` is None for reserved bits. `ranges` are those of the first element."""

    name: str | None
    origin: Origin
    ranges: Ranges
    type: CellType
    access: Keys | None = None
    reset: int | float | None = None
    description: str | None = None
    # Those of a layout file that say what its bits mean, such as `scale` and `enum`.
    keys: Keys = field(default_factory=dict)
    # Why its calibration can't be taken.
    raw_because: str | None = None

    @property
    def is_scaled(self) -> bool:
        return not self.keys.keys().isdisjoint(("scale", "offset", "polynomial"))

    @property
    def width(self) -> int:
        return bits_in(self.ranges)

    @property
    def stride(self) -> int:
        return self.type.stride or self.width

    @property
    def end(self) -> int:
        last = max(high for _, high in self.ranges)
        return last + 1 + self.stride * ((self.type.length or 1) - 1)

    def element(self, index: int) -> "TableField":
        step = index * self.stride
        ranges = [(low + step, high + step) for low, high in self.ranges]
        return replace(self, type=self.type._replace(length=None), ranges=ranges)

    def holds(self, value: int) -> bool:
        """As an unsigned number, or as a signed one if it is negative."""
        return (
            value.bit_length() <= self.width if value >= 0 else (~value).bit_length() < self.width
        )


@dataclass
class TableRegister:
    name: str
    # What tells it from a namesake: its block or its sheet.
    scope: str
    origin: Origin
    is_packet: bool
    # One of a map's registers, which have a common width, and not a record of any size.
    is_register: bool
    address: int | None = None
    width: int | None = None
    reset: int | None = None
    access: Keys | None = None
    description: str | None = None
    fields: list[TableField] = field(default_factory=list)
    # Whether any field's bits count from a byte or follow the last field, and so run with memory.
    runs_with_memory: bool = False
    # Whether a row that may be a field of it was left out.
    lacks_a_field: bool = False
    # Where the last word that its rows name ends: 64, after `DW1[15:0]`.
    words_end: int = 0
    # For an array of registers: their names, and the addresses from one to the next.
    indexed: Indexed | None = None
    stride: int | None = None
    # The name of another register, whose fields it has.
    layout: str | None = None
    # Those of `byte_order`, `bit_order` and `word_width` that its page states.
    orders: Keys = field(default_factory=dict)

    @property
    def end(self) -> int:
        """The number of the first bit past all its rows."""
        return max([self.words_end, *(field.end for field in self.fields)])
