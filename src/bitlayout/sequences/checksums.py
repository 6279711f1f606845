"""The checksums of a sequential layout, whose places are known only once its record is."""

from typing import Any, NamedTuple

from bitlayout.checksums import Coverage, cover
from bitlayout.compiler.sequences.tree import Block, SequenceChecksum
from bitlayout.sequences import bits


class PlacedChecksum(NamedTuple):
    """`block` holds it and starts at bit `at`. The layout is the bits `start` to `end`."""

    checksum: SequenceChecksum
    block: Block
    at: int
    start: int
    end: int

    @property
    def coverage(self) -> Coverage:
        stated, (piece,) = self.checksum.schema, self.checksum.field.site.numbers
        first = self.at - self.start + piece.start
        own_bits: dict[int, int] = {}
        for bit in range(first, first + piece.width):
            mask = 0x80 >> bit % 8 if bits.is_msb_first(self.block) else 1 << bit % 8
            own_bits[bit // 8] = own_bits.get(bit // 8, 0) | mask
        start, stop, _ = slice(stated.start, stated.stop).indices((self.end - self.start) // 8)
        return cover(
            self.checksum.algorithm,
            start,
            stop,
            own_bits,
            zeroed=stated.zeroed,
            prefix=bytes.fromhex(stated.prefix or ""),
            suffix=bytes.fromhex(stated.suffix or ""),
        )

    def stored(self, data: Any) -> int:
        return self.checksum.field.read(bits.read_block(data, self.at, self.block))

    def computed(self, data: Any) -> int:
        return self.coverage.compute(data[self.start // 8 : self.end // 8])


def seal(data: bytearray, checksums: list[PlacedChecksum]) -> None:
    """Compute those of one layout. One may cover another, so it goes round until none changes."""
    for _ in checksums:
        is_settled = True
        for placed in checksums:
            if (computed := placed.computed(data)) != placed.stored(data):
                image = bits.read_block(data, placed.at, placed.block)
                placed.checksum.field.write(image, computed)
                bits.write_block(data, placed.at, placed.block, image)
                is_settled = False
        if is_settled:
            return
