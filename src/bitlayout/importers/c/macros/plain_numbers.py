"""Tells which of the plain numbers under a macro's name are no masks."""

import re

from bitlayout.importers.c.macros.masks import (
    SMALL_DECIMAL,
    after,
    is_one_run,
    prefixes,
    share_bits,
)
from bitlayout.importers.c.macros.values import Macro

_COUNTS = re.compile(r"_(?:BITS?|BITNUM|LSB|MSB)$")
_QUANTITY = re.compile(
    r"(?:^|_)(?:(?:BUF|FIFO|MAX|MIN|BLK|BLOCK|PAGE)?(?:SIZE|SZ|LEN)|SIZEOF|LENGTH|DEPTH|WIDTH|COUNT"
    r"|CNT|NUM|NR|MAX|MIN|OFFSET|OFS|OFST|BASE|ADDR|ADDRESS|STRIDE|ALIGN|ALIGNMENT|BYTES|WORDS|ENTRIES"
    r"|[KM]?HZ|[MUN]S|DEFAULT|RESVAL|(?:RESET|RST)_?VAL(?:UE)?|VERSION|MAGIC)$"
    r"|_(?:NUM|NR|MAX|MIN)_[^_]+S$",
    re.IGNORECASE,
)
# As several bits in hex, `NUM_CH` may be the mask of a field that holds the count.
_COUNT_OF = re.compile(r"_(?:NUM|NR|MAX|MIN)_[^_]+$", re.IGNORECASE)
_COMBINATION = re.compile(r"_(?:ALL|BOTH|ANY|MASK|MSK|BITS|FLAGS)(?:_|$)", re.IGNORECASE)
# Nobody writes a mask as `4 << 3`.
_EVEN_AND_SHIFTED = re.compile(r"[( ]*(?:0x)?\d*[2468][uUlL]*\s*<<")
_TRAILING_DIGITS = re.compile(r"(?<=[A-Za-z])\d+$")


def is_a_quantity(macro: Macro) -> bool:
    """Whether its name says that it is a size or the like, and it is no long run such as 0x1f00."""
    is_a_mask = is_one_run(macro.value) and macro.value.bit_count() > 4 and not macro.value & 1
    is_a_count = (macro.is_decimal or macro.value.bit_count() == 1) and _COUNT_OF.search(macro.name)
    return bool(is_a_count or _QUANTITY.search(macro.name)) and not (is_a_mask and macro.is_hex)


def offsets_among(macros: list[Macro]) -> set[str]:
    """In `UART`, `UART_CTRL` and `UART_CTRL_EN`, the second may be an offset and no mask.

    That shows when bits that are named under it are also named under one of its neighbours.
    """
    values = {macro.name: macro.value for macro in macros}
    bits_under: dict[str, int] = {}
    for macro in macros:
        parent = next((one for one in reversed(prefixes(macro.name)) if one in values), None)
        if parent and macro.value & ~values[parent]:
            bits_under[parent] = bits_under.get(parent, 0) | macro.value
    are_offsets = share_bits([*bits_under.values(), *(values[name] for name in bits_under)])
    return set(bits_under) if are_offsets else set()


def values_among(macros: list[Macro], everything: dict[str, Macro]) -> set[str]:
    """`WLEN5` to `WLEN8`, as 0 to 3, are values of a field, though 1 and 2 look like masks.

    So is `EN_BIT`, as 4, the number of a bit.
    """
    families: dict[str, list[Macro]] = {}
    for macro in macros:
        stems = {prefixes(macro.name)[0], _TRAILING_DIGITS.sub("", macro.name)} - {macro.name}
        for stem in stems:
            families.setdefault(stem, []).append(macro)
    values = {one.name for one in macros if _COUNTS.search(one.name) and _is_small_decimal(one)}
    for macro in macros:  # The two halves of a number.
        if macro.name.endswith("_LSB") and (high := f"{macro.name[:-3]}MSB") in everything:
            values |= {macro.name, high}
    values |= {macro.name for macro in macros if _EVEN_AND_SHIFTED.match(macro.body)}
    for macro in macros:  # TRIGGER_16 is a value, and PIN_4 as 16 a flag.
        number = macro.name.rpartition("_")[2]
        if (
            number.isdecimal()
            and macro.value == int(number)
            and macro.value.bit_length() != int(number) + 1
        ):
            values.add(macro.name)
    for stem, family in families.items():
        if len(family) > 1 and _are_values(family, everything.get(stem)):
            values |= {macro.name for macro in family}
    return values


def modes_among(siblings: list[Macro]) -> set[str]:
    """Of the numbers right under one register, those that are compared with, and not tested.

    Beside 3, both 1 and 2 are modes, unless 3 is plainly their union. So are 0, 1 and 2 alone.
    """
    numbers = {macro.value for macro in siblings}
    mixed = 3 if numbers == {0, 1, 2} else 0
    # Beside a zero, these are a list: offsets of words, or names that end alike, as in FAST_MODE.
    endings = {macro.name.rpartition("_")[2] for macro in siblings}
    are_offsets = {4, 8} <= numbers and not any(number % 4 for number in numbers)
    if 0 in numbers and len(siblings) == len(numbers) > 2 and (are_offsets or len(endings) == 1):
        return {macro.name for macro in siblings}
    earlier = masked = 0
    for macro in siblings:
        value = macro.value
        if value & ~masked == 0:
            continue
        is_a_union = (
            "|" in macro.body
            or _COMBINATION.search(macro.name)
            or (value > 15 and (macro.is_decimal or not is_one_run(value)))
        )
        if value.bit_count() > 1 and not is_a_union:
            if value & earlier or not is_one_run(value):
                mixed |= value
            else:  # A mask comes before its values.
                masked |= value
        earlier |= value
    if mixed and len(numbers) > max(numbers) - min(numbers):  # They count on, so 4 is one too.
        return {macro.name for macro in siblings}
    return {macro.name for macro in siblings if macro.value & mixed}


def counts_among(siblings: list[Macro]) -> set[str]:
    """A mask is written in decimal only as one of a run of flags: 1, 2, 4."""
    decimals = {macro.name: macro.value for macro in siblings if macro.is_decimal and macro.value}
    numbers = set(decimals.values())
    return {
        name
        for name, number in decimals.items()
        if number > 1 and (number.bit_count() > 1 or not {2 * number, number // 2} & numbers)
    }


def all_modes(register: str, siblings: list[Macro]) -> dict[str, int] | None:
    """The labels, if they name every number of two or more bits, which are then one field."""
    numbers = {macro.value for macro in siblings}
    is_complete = len(numbers) > 2 and len(numbers).bit_count() == 1 and max(numbers) < len(numbers)
    if is_complete and all(macro.is_hex for macro in siblings):  # Decimals may number bits.
        return {after(register, macro.name): macro.value for macro in siblings}
    return None


def _is_small_decimal(macro: Macro) -> bool:
    return bool(SMALL_DECIMAL.fullmatch(macro.body))


def _are_values(family: list[Macro], parent: Macro | None) -> bool:
    numbers = [macro.value for macro in family]
    if all(map(_is_small_decimal, family)):
        return 0 in numbers or share_bits(numbers)
    if 0 not in numbers:
        return False
    if parent is None:
        return share_bits(numbers)
    # Under a register's offset, masks and values are mixed. Under a mask, all are values.
    return is_one_run(parent.value) and not any(number & ~parent.value for number in numbers)
