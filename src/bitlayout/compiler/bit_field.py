"""The storage arithmetic of CUTLASS's `cute::bit_field`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, SupportsIndex

from bitlayout.numeric import Pow2, round_up_div, round_up_pow2, uint_bit
from bitlayout.numeric.arithmetic import whole

if TYPE_CHECKING:
    from typing_extensions import Buffer

_NARROW_WORDS = (Pow2(8), Pow2(16), Pow2(32))


@dataclass(frozen=True, slots=True)
class BitField:
    """`width` bits (1 to 64) from bit `start` of a run of little-endian storage words."""

    start: int
    width: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", whole(self.start, "start", 0))
        object.__setattr__(self, "width", whole(self.width, "width", 1))
        if self.width > 64:
            raise ValueError(f"width must be 1 to 64, not {self.width}")

    @property
    def value_bits(self) -> int:
        """The width of the smallest integer type that holds the value."""
        return max(8, round_up_pow2(self.width))

    @property
    def storage_bits(self) -> int:
        """The width of the smallest aligned word that holds the whole field, else 64."""
        last = self.start + self.width - 1
        return next((word.n for word in _NARROW_WORDS if self.start // word == last // word), 64)

    @property
    def word_count(self) -> int:
        """Storage words from bit 0 to the end of the field."""
        return round_up_div(self.start + self.width, self.storage_bits)

    @property
    def index(self) -> int:
        """The storage word that holds the lowest bit."""
        return self.start // Pow2(self.storage_bits)

    @property
    def bit_lo(self) -> int:
        """Where the field starts in word `index`."""
        return self.start % Pow2(self.storage_bits)

    @property
    def bit_hi(self) -> int:
        """How many of the field's bits are in word `index` if it runs into the next, else 0."""
        room = self.storage_bits - self.bit_lo
        return room if self.width > room else 0

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def mask_lo(self) -> int:
        """The field's bits in word `index`."""
        return self.mask << self.bit_lo & uint_bit(self.storage_bits).max

    @property
    def mask_hi(self) -> int:
        """The field's bits in the next word."""
        return self.mask >> self.bit_hi if self.bit_hi else 0

    def get(self, buffer: "Buffer") -> int:
        """Read the field. Only its own bytes are touched, so a word may stick out of `buffer`."""
        return int.from_bytes(self._own_bytes(buffer), "little") >> self.start % 8 & self.mask

    def set(self, buffer: "Buffer", value: SupportsIndex) -> None:
        """Write the low `width` bits of `value`. Like the C++ template, this masks silently."""
        bits = (whole(value, "value") & self.mask) << self.start % 8
        span = self._own_bytes(buffer)
        kept = int.from_bytes(span, "little") & ~(self.mask << self.start % 8)
        span[:] = (kept | bits).to_bytes(len(span), "little")

    def __repr__(self) -> str:
        masks = filter(None, (self.mask_lo, self.mask_hi))
        digits = self.storage_bits // 4
        words = ", ".join(
            f"word {index} mask 0x{mask:0{digits}x}" for index, mask in enumerate(masks, self.index)
        )
        return f"<BitField start={self.start}, width={self.width}: uint{self.storage_bits} {words}>"

    def _own_bytes(self, buffer: "Buffer") -> memoryview:
        view = memoryview(buffer).cast("B")
        end = (self.start + self.width + 7) // 8
        if end > len(view):
            raise ValueError(f"{self} needs {end} bytes, but the buffer has {len(view)}")
        return view[self.start // 8 : end]
