"""Numbers at any bit of a buffer, and varints."""

from typing import Any

from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.sequences.tree import Block, Varint
from bitlayout.numeric import round_up_div

_GROUP_BITS = 7
MORE_FOLLOWS = 0x80


def read_bits(data: Any, start: int, width: int, msb_first: bool) -> int:
    covered = data[start // 8 : (start + width + 7) // 8]
    if msb_first:
        return int.from_bytes(covered, "big") >> -(start + width) % 8 & ones(width)
    return int.from_bytes(covered, "little") >> start % 8 & ones(width)


def write_bits(data: bytearray, start: int, width: int, msb_first: bool, bits: int) -> None:
    first, end = start // 8, (start + width + 7) // 8
    order: Any = "big" if msb_first else "little"
    shift = -(start + width) % 8 if msb_first else start % 8
    kept = int.from_bytes(data[first:end], order) & ~(ones(width) << shift)
    data[first:end] = (kept | bits << shift).to_bytes(end - first, order)


def is_msb_first(block: Block) -> bool:
    return block.plan.shape.bit_order == "msb0"


def image_of(block: Block, bits: int) -> Image:
    return block.plan.image(bits << block.plan.shape.pad)


def read_block(data: Any, start: int, block: Block) -> Image:
    return image_of(block, read_bits(data, start, block.width, is_msb_first(block)))


def write_block(data: bytearray, start: int, block: Block, image: Image) -> None:
    write_bits(data, start, block.width, is_msb_first(block), block.plan.shape.number(image))


def most_bytes(varint: Varint) -> int:
    return round_up_div(varint.block.width, _GROUP_BITS)


def varint_bits(varint: Varint, data: bytes) -> int | None:
    """The block's bits for a varint's bytes; None if the number does not fit them."""
    number = 0
    for byte in data if varint.encoding == "vlq" else reversed(data):
        number = number << _GROUP_BITS | byte & ones(_GROUP_BITS)
    if varint.encoding == "zigzag":
        number = ~(number >> 1) if number & 1 else number >> 1
    elif varint.is_signed and number >> (_GROUP_BITS * len(data) - 1):
        number -= 1 << _GROUP_BITS * len(data)
    least, most = varint.block.field.conversion.encoding.range
    return number & ones(varint.block.width) if least <= number <= most else None


def varint_bytes(varint: Varint, bits: int, least_size: int = 1) -> bytes:
    number = varint.block.field.conversion.stored(bits)
    if varint.encoding == "zigzag":
        number = 2 * ~number + 1 if number < 0 else 2 * number
    has_sign = varint.is_signed and varint.encoding == "leb128"
    width = (~number if number < 0 else number).bit_length() + has_sign
    size = max(least_size, round_up_div(width, _GROUP_BITS))
    groups = [number >> _GROUP_BITS * i & ones(_GROUP_BITS) for i in range(size)]
    if varint.encoding == "vlq":
        groups.reverse()
    return bytes([*(group | MORE_FOLLOWS for group in groups[:-1]), groups[-1]])
