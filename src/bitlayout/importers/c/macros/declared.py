"""The masks that a header declares as such, by a macro's name or by how it is written."""

import re
from collections import Counter
from string import digits

from bitlayout.importers.c.compiler import Definition
from bitlayout.importers.c.macros.masks import (
    BIT_CALL,
    MASK_SUFFIX,
    Mask,
    Omissions,
    is_one_run,
    lowest_bit,
    mask_of,
    prefixes,
    share_bits,
)
from bitlayout.importers.c.macros.plain_numbers import is_a_quantity
from bitlayout.importers.c.macros.suffixes import ShiftedFields
from bitlayout.importers.c.macros.values import Macro

_SHIFTED = re.compile(
    r"(?:[a-z_]\w*?_t|(?:unsigned|int|long|short|char)+)?(0x[0-9a-f]+|\d+)[ul]*<<(\w+)",
    re.IGNORECASE,
)
_LIKE_A_SHIFT = re.compile(
    r"(.+?)_(?:(?:BITS?|FIELD|START|LOW)_?)?(?:[LR]?SHIFT|POS|OFFSET|LSB|IDX|INDEX|LOC)(?:_?[A-Z]+)?"
)
# As in `((v) & X_MASK) << 8` and `((r) >> 8) & X_MASK`.
_MASKED_BESIDE_A_SHIFT = re.compile(
    r"&[\s(]*(\w+)[\s)]*<<[\s(]*[1-9]|>>[\s(]*[1-9]\w*[\s)]*&[\s(]*(\w+)"
)


def declared_masks(
    macros: dict[str, Macro], definitions: list[Definition], omissions: Omissions
) -> dict[str, Mask]:
    """By stem, in the order of their macros."""
    shifted = ShiftedFields(macros, omissions)
    masks = shifted.masks
    taken = {name for mask in masks.values() for name in mask.macros}
    calls = [one for one in definitions if one.takes_arguments]
    extracted = {one.name for one in calls if ">>" in one.body}
    moved = _moved_stems(macros, calls)
    shifts = dict.fromkeys(extracted, 0) | shifted.widthless
    flags = _shifted_ones(macros)
    for name, macro in macros.items():
        if name in taken or name in omissions.reasons:
            continue
        stem = _stem_of(macro, macros) or (name if name in flags else None)
        if _is_a_value(macro, shifts):
            omissions.doubt([name], "it seems a value of a field that has no mask")
        elif stem and stem not in masks:
            is_written_as_bits = bool(BIT_CALL.match(macro.body)) or "<<" in macro.expansion
            is_certain = is_written_as_bits or name.lower().endswith("msk")
            mask = mask_of(macro, stem, is_certain=is_certain)
            if macro.is_constant and not is_certain and stem in macros and macros[stem].is_constant:
                continue  # In a list of registers: IRQ, IRQ_MASK.
            if stem != name and mask.bits & 1 and (mover := moved.get(stem) or moved.get(name)):
                reason = f"it starts at bit 0, but {mover} may shift it"
                omissions.doubt([name, mover], reason)
                continue
            if not is_one_run(mask.bits):
                omissions.doubt([name], "its bits are not one run")
                continue
            if stem != name and stem in macros and macros[stem].value == mask.bits:
                mask.macros.append(stem)
            masks[stem] = mask
    places = {name: place for place, name in enumerate(macros)}
    return dict(sorted(masks.items(), key=lambda item: places[item[1].macros[0]]))


def _moved_stems(macros: dict[str, Macro], calls: list[Definition]) -> dict[str, str]:
    """For each stem or mask, a macro that seems to shift it, in a way that is not read."""
    moved = {}
    for name, macro in macros.items():
        if macro.is_decimal and 0 < macro.value < 64 and (match := _LIKE_A_SHIFT.fullmatch(name)):
            moved[match[1]] = name
    for call in calls:
        for match in _MASKED_BESIDE_A_SHIFT.finditer(call.body):
            moved[match[1] or match[2]] = call.name
    return moved


def _stem_of(macro: Macro, macros: dict[str, Macro]) -> str | None:
    """None if the macro is not declared as a mask."""
    name, is_bit_call = macro.name, BIT_CALL.match(macro.body)
    if not MASK_SUFFIX.search(name):
        return name if is_bit_call else None
    stem = MASK_SUFFIX.sub("", name)
    twin = macros.get(stem)
    if is_bit_call and twin and BIT_CALL.match(twin.body) and twin.value != macro.value:
        return name  # IRQ and IRQ_MASK are two fields.
    return stem


def _is_a_value(macro: Macro, shifts: dict[str, int]) -> bool:
    """Whether it is named under a field whose mask is unknown, and may lie within that."""
    parent = macro.name.rpartition("_")[0]
    if parent not in shifts or macro.name in shifts:
        return False
    is_its_mask = (
        macro.value.bit_count() > 1 and "<<" not in macro.expansion and is_one_run(macro.value)
    )
    return (
        not is_its_mask
        and not MASK_SUFFIX.search(macro.name)
        and not 0 <= lowest_bit(macro.value) < shifts[parent]
    )


def _shifted_ones(macros: dict[str, Macro]) -> set[str]:
    """The flags that are written as `1 << 4`. Beside `2 << 4`, that is a value instead."""
    ones: dict[str, list[Macro]] = {}
    # The bits of the other numbers under a name, in which digits don't count.
    others: Counter[str] = Counter()
    for macro in macros.values():
        match = _SHIFTED.fullmatch(re.sub(r"[() ]", "", macro.expansion))
        if not match or not prefixes(macro.name) or macro.body.strip("() ") in macros:
            continue
        parent = prefixes(macro.name)[0]
        if int(match[1], 16) == 1:
            ones.setdefault(parent, []).append(macro)
            continue
        shift = (
            macros[match[2]].value
            if match[2] in macros
            else int(re.sub(r"\D", "", match[2])[:3] or 0)
        )
        for name in (macro.name, parent):
            others[name.rstrip(digits)] |= macro.value | 1 << min(shift, 64)
    flags = [
        macro.name
        for parent, family in ones.items()
        if not share_bits(macro.value for macro in family)
        for macro in family
        if not macro.value & others[parent.rstrip(digits)]
    ]
    # One alone is as likely a size, unless it fills a gap between a register's masks.
    masked: Counter[str] = Counter()
    for macro in macros.values():
        if MASK_SUFFIX.search(macro.name):
            for register in prefixes(MASK_SUFFIX.sub("", macro.name))[:1]:
                masked[register] |= macro.value
    beside_masks = {
        name
        for name in flags
        for prefix in prefixes(name)[:-1]
        if masked[prefix]
        and not (masked[prefix] & macros[name].value or is_a_quantity(macros[name]))
    }
    under = Counter(
        prefix for name in flags if not is_a_quantity(macros[name]) for prefix in prefixes(name)
    )
    return beside_masks | {
        name
        for name in flags
        if any(under[prefix] > 1 for prefix in prefixes(name)[:-1] or prefixes(name))
    }
