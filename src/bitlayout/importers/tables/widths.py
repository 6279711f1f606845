"""The widths of registers, which few tables state."""

from itertools import pairwise

from bitlayout.errors import SchemaError
from bitlayout.importers.tables.registers import TableRegister
from bitlayout.numeric.arithmetic import round_up_to

USUAL_WIDTH = 32
_WORD_WIDTHS = (8, 16, 32, 64)


def settle_widths(everything: list[TableRegister], *, is_big: bool, is_msb0: bool) -> None:
    """Registers are as wide as the widest, up to 32 bits, but don't reach the next address."""
    registers = [one for one in everything if one.is_register]
    guessed = [one for one in registers if one.fields and one.width is None]
    common = _common_width(registers, counts_from_top=is_big or is_msb0)
    room = _room(registers)
    for register in everything:
        if register.width:
            continue
        register.width = _least_width(register)
        if register.is_register:
            space = min(common, room.get(register.address, common))
            register.width = max(register.width, *(one for one in _WORD_WIDTHS if one <= space))
    if is_msb0 and guessed and all(one.end != one.width for one in guessed):
        message = (
            "its width is not stated, and decides where msb0 puts each field; "
            "add a reserved row up to the last bit, or a column Register Width"
        )
        raise SchemaError([guessed[0].origin.problem(message)])


def _least_width(register: TableRegister) -> int:
    if register.is_register and register.end <= _WORD_WIDTHS[-1]:
        return next(width for width in _WORD_WIDTHS if width >= register.end)
    return round_up_to(max(register.end, 1), 8)


def _common_width(registers: list[TableRegister], *, counts_from_top: bool) -> int:
    """32 bits at addresses that are multiples of 4, unless all rows end at a narrower width."""
    divided = [one for one in registers if one.fields]
    widest = min(max(map(_least_width, divided), default=USUAL_WIDTH), USUAL_WIDTH)
    addresses = {one.address for one in registers if one.address is not None}
    if not addresses or any(address % 4 for address in addresses):
        return widest
    are_filled = all(one.end == widest for one in divided)
    # More bits at the top of a little-endian register move no field.
    may_widen = len(addresses) > 1 and not counts_from_top
    return widest if are_filled and not may_widen else USUAL_WIDTH


def _room(registers: list[TableRegister]) -> dict[int | None, int]:
    """Bits from each address to the next; empty if addresses don't count bytes.

    A sensor may have a 16-bit register at every address.
    """
    placed = [(one.address, _least_width(one)) for one in registers if one.address is not None]
    addresses = sorted({address for address, _ in placed})
    room: dict[int | None, int] = {
        first: 8 * (second - first) for first, second in pairwise(addresses)
    }
    for address, width in placed:
        if width > room.get(address, width) or (width > 8 and address % 2):
            return {}
    return room
