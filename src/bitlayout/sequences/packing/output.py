"""The bytes of a record that is being written."""

from typing import TYPE_CHECKING, Any

from bitlayout.compiler.patterns import ones
from bitlayout.sequences import bits
from bitlayout.sequences.checksums import PlacedChecksum

if TYPE_CHECKING:
    from bitlayout.sequences.packing.draft import Draft


class Output:
    """It starts as zeros. If fields `may_overlap`, it knows which bits they have written."""

    def __init__(self, size: int, may_overlap: bool) -> None:
        self.data = bytearray(size)
        self._written = bytearray(size) if may_overlap else None
        # Each layout's checksums that are to be computed, inner layouts first.
        self.checksums: list[list[PlacedChecksum]] = []

    def put(self, draft: "Draft", at: int, width: int, msb_first: bool, number: int) -> None:
        if self._written is not None:
            taken = bits.read_bits(self._written, at, width, msb_first)
            if (bits.read_bits(self.data, at, width, msb_first) ^ number) & taken:
                where = (
                    f"byte {at // 8}"
                    if width <= 8
                    else f"bytes {at // 8} to {(at + width - 1) // 8}"
                )
                raise draft.error(f"disagrees with another field that lies in {where}")
            bits.write_bits(self._written, at, width, msb_first, ones(width))
        bits.write_bits(self.data, at, width, msb_first, number)

    def copy(
        self, draft: "Draft", at: int, source: Any, start: int, width: int, msb_first: bool
    ) -> None:
        if self._written is None and (at | start | width) % 8 == 0:
            self.data[at // 8 : (at + width) // 8] = source[start // 8 : (start + width) // 8]
        elif width:
            self.put(draft, at, width, msb_first, bits.read_bits(source, start, width, msb_first))

    def put_bytes(self, draft: "Draft", at: int, data: bytes) -> None:
        self.copy(draft, at, data, 0, 8 * len(data), msb_first=True)
