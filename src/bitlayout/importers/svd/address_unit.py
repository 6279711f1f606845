"""How many bits an address of an SVD file holds. Some vendors state 32, and count bytes."""

from itertools import pairwise

from bitlayout.errors import SchemaError
from bitlayout.importers.import_log import ImportLog
from bitlayout.importers.svd.tree import Node
from bitlayout.schema import limits
from bitlayout.wording import shown

_BYTE = 8
# So many registers that follow one another as bytes are no chance.
_CONVINCING = 16


def address_unit(log: ImportLog, device: Node, sizes: dict[int, int]) -> int:
    """`addressUnitBits`, unless the addresses gainsay it. `sizes` are bits, by address."""
    try:
        stated = device.number("addressUnitBits") if "addressUnitBits" in device.own else _BYTE
        if not 0 < stated <= limits.INTEGER_BITS:
            raise ValueError(f"its addressUnitBits is {shown(stated)}")
    except ValueError as error:
        raise SchemaError([device.origin.problem(f"{error}, so no address is known")]) from None

    def neighbours(unit: int) -> int:
        return sum(address + -(-size // unit) in sizes for address, size in sizes.items())

    def overlaps(unit: int) -> int:
        pairs = pairwise(sorted(sizes))
        return sum((after - address) * unit < sizes[address] for address, after in pairs)

    if stated == _BYTE:
        return stated
    as_bytes = neighbours(_BYTE)
    if as_bytes <= neighbours(stated) or as_bytes <= overlaps(_BYTE):
        return stated
    message = f"addressUnitBits is {stated}, but its registers are spaced as bytes; took it as 8"
    (log.note if as_bytes >= _CONVINCING else log.warn)(device.origin, message)
    return _BYTE
