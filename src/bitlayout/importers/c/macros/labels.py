"""The numbers that are named under a field, as its labels."""

from bitlayout.importers.c.macros.masks import BIT_CALL, Mask, Omissions, after
from bitlayout.importers.c.macros.values import Macro


def add(mask: Mask, macros: list[Macro], omissions: Omissions) -> None:
    # CMSIS headers name each bit of a field: SW_0, SW_1. Those are no values.
    numbered = [macro for macro in macros if after(mask.stem, macro.name).isdecimal()]
    bit_names = {str(index): bit for index, bit in enumerate(mask.single_bits)}
    if all(bit_names.get(after(mask.stem, one.name)) == one.value for one in numbered):
        mask.macros += [macro.name for macro in numbered]
        macros = [macro for macro in macros if not after(mask.stem, macro.name).isdecimal()]

    # Values are in place, unless some can't be or the mask is not, and none can only be.
    are_unshifted = (
        mask.takes_unshifted or not all(mask.holds(macro.value) for macro in macros)
    ) and not any(
        mask.holds(macro.value) and not _may_be_unshifted(macro, mask) for macro in macros
    )
    # pico-sdk puts this word before each.
    is_marked = all(after(mask.stem, macro.name).startswith("VALUE_") for macro in macros)
    for macro in macros:
        if are_unshifted and _may_be_unshifted(macro, mask):
            number = macro.value
        elif mask.holds(macro.value):
            number = sum(1 << i for i, bit in enumerate(mask.single_bits) if macro.value & bit)
        else:
            omissions.doubt([macro.name], f"it is outside {mask.stem}, unlike that field's values")
            continue
        mask.labels[after(f"{mask.stem}_VALUE" if is_marked else mask.stem, macro.name)] = number
        mask.macros.append(macro.name)


def _may_be_unshifted(macro: Macro, mask: Mask) -> bool:
    is_shifted = macro.value != 0 and "<<" in macro.expansion and not BIT_CALL.match(macro.body)
    return macro.value >> mask.width == 0 and not is_shifted
