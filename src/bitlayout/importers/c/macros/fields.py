"""Sorts a header's macros into registers, their fields and the fields' labels."""

from collections.abc import Callable

from bitlayout.importers.c.compiler import Definition
from bitlayout.importers.c.macros import labels
from bitlayout.importers.c.macros.declared import declared_masks
from bitlayout.importers.c.macros.groups import REGISTER_WORD, grouped_by_prefix, registers_by_place
from bitlayout.importers.c.macros.masks import (
    MASK_SUFFIX,
    Mask,
    Omissions,
    after,
    is_one_run,
    mask_of,
    prefixes,
)
from bitlayout.importers.c.macros.plain_numbers import (
    all_modes,
    counts_among,
    is_a_quantity,
    modes_among,
    offsets_among,
    values_among,
)
from bitlayout.importers.c.macros.values import Macro

# `CTRL_REG`, `CTRL_OFFSET` and `REG_CTRL` also name the register `CTRL`.
_REGISTER_SPELLINGS = ("{}", "{}_REG", "{}_OFFSET", "{}_OFS", "{}_ADDR", "REG_{}")
_WIDTH_WORDS = ("WIDTH", "LEN", "LENGTH", "SIZE", "BITS")
_A_QUANTITY = "its name says that it is a size, an address or the like"
_SHIFT_WORDS = ("OFFSET", "OFS", "OFST", "LSB", "BIT")


class Registers:
    """`fields` has each register's masks.

    `is_member` says whether a name, such as `USART_CR1`, is that of a register in a struct.
    `definitions` are all the macros, in order, whether or not they are numbers.
    """

    def __init__(
        self,
        macros: list[Macro],
        definitions: list[Definition],
        is_member: Callable[[str], bool],
        omissions: Omissions,
    ) -> None:
        self.fields: dict[str, list[Mask]] = {}
        self._omissions = omissions
        self._macros = {macro.name: macro for macro in macros}
        self._is_member = is_member
        self._masks = declared_masks(self._macros, definitions, omissions)
        self._placed = dict(registers_by_place(self._masks, [one.name for one in definitions]))
        self._above_certain: set[str] = set()
        self._whole_modes: set[str] = set()
        self._drop_aliases()
        self._drop_values_of_other_masks()
        self._drop_register_addresses()
        self._group_declared_masks()
        self._drop_quantities()
        self._drop_unshifted_masks()
        self._add_plain_masks()
        self._add_labels()

    def used(self) -> set[str]:
        masks = (mask for masks in self.fields.values() for mask in masks)
        return {name for mask in masks for name in mask.macros} | self.fields.keys()

    def _unused(self) -> list[Macro]:
        taken = self.used() | self._omissions.reasons.keys()
        return [macro for name, macro in self._macros.items() if name not in taken]

    def _owner(self, name: str, value: int) -> Mask | None:
        """The field that a macro is named under, and whose bits hold its value."""
        masks = (self._masks[prefix] for prefix in prefixes(name) if prefix in self._masks)
        return next((mask for mask in masks if mask.holds(value)), None)

    def _drop_values_of_other_masks(self) -> None:
        """Beside `MODE_MASK`, `MODE_FAST` is a value even if it is written as `BIT(1)`."""
        for stem, mask in list(self._masks.items()):
            owner = self._owner(stem, mask.bits)
            is_value = owner and not self._names_a_register(owner.stem) and owner.width > 1
            if is_value and stem in mask.macros and stem not in self._placed:
                del self._masks[stem]
                others = set(mask.macros) - {stem}
                self._omissions.set_aside(others, "it belongs to a value of a wider field")

    def _drop_register_addresses(self) -> None:
        """With `IRQ_MASK_RX` defined as a bit, the number `IRQ_MASK` is where a register is."""
        certain = (stem for stem, mask in self._masks.items() if mask.is_certain)
        self._above_certain = {prefix for stem in certain for prefix in prefixes(stem)}
        for stem, mask in list(self._masks.items()):
            if not mask.is_certain and mask.macros[0] in self._above_certain:
                del self._masks[stem]

    def _drop_aliases(self) -> None:
        """Another name for a mask, which vendors keep for old code, is no field or register."""
        originals = {name for mask in self._masks.values() for name in mask.macros}
        for name, macro in list(self._macros.items()):
            original = macro.body.strip("() ")
            if name not in originals and original in originals:
                self._omissions.set_aside([name], f"it is another name for {original}")
                del self._macros[name]

    def _names_a_register(self, name: str) -> bool:
        """A plain number by that name exists, and is not itself a field of another such."""
        if name not in self._masks:
            spellings = [spelling.format(name) for spelling in _REGISTER_SPELLINGS]
            return any(one in self._macros for one in (*spellings, name.replace("_", "_REG_", 1)))
        mask, macro = self._masks[name], self._macros.get(name)
        if macro is None or name in mask.macros:
            return False
        is_a_value = mask.has_shift and macro.value != 0 and mask.holds(macro.value)
        return not is_a_value and not any(prefix in self._macros for prefix in prefixes(name))

    def _stated_register(self, stem: str) -> str | None:
        if stem in self._placed:
            return self._placed[stem]
        if "__" in stem.strip("_"):
            return stem[: stem.rstrip("_").rindex("__")].rstrip("_")
        # A stem may be a register's whole name, as in DATA_MASK.
        members = filter(self._is_member, (*prefixes(stem), stem))
        numbers = filter(self._names_a_register, (stem, *prefixes(stem)))
        return next(members, None) or next(numbers, None)

    def _group_declared_masks(self) -> None:
        ungrouped = []
        for stem, mask in self._masks.items():
            if register := self._stated_register(stem):
                self.fields.setdefault(register, []).append(mask)
            else:
                ungrouped.append(mask)
        for register, masks in grouped_by_prefix(ungrouped).items():
            if len(masks) == 1 and not masks[0].is_certain:
                reason = "a lone number, and no prefix of its name is a macro"
                self._omissions.set_aside(masks[0].macros, reason)
                del self._masks[masks[0].stem]
            else:
                self.fields.setdefault(register, []).extend(masks)

    def _drop(self, register: str, masks: list[Mask]) -> list[str]:
        """Returns their macros."""
        stems = {mask.stem for mask in masks}
        self.fields[register] = [mask for mask in self.fields[register] if mask.stem not in stems]
        if not self.fields[register]:
            del self.fields[register]
        for stem in stems:
            del self._masks[stem]
        return [name for mask in masks for name in mask.macros]

    def _drop_quantities(self) -> None:
        """`BUF_SIZE` may be written as `BIT(12)`. It is a flag only among a register's others."""
        for register, masks in list(self.fields.items()):
            sizes = [
                mask
                for mask in masks
                if mask.width == 1
                and mask.macros == [mask.stem]
                and is_a_quantity(self._macros[mask.stem])
            ]
            is_sure = REGISTER_WORD.fullmatch(register) or self._names_a_register(register)
            if sizes and (len(sizes) == len(masks) or not (is_sure or len(masks) > 2 * len(sizes))):
                self._omissions.set_aside(self._drop(register, sizes), _A_QUANTITY)

    def _drop_unshifted_masks(self) -> None:
        """Masks that meet at bit 0 have shifts that we did not find."""
        for register, masks in list(self.fields.items()):
            lowest = [mask for mask in masks if mask.bits & 1 and not mask.has_shift]
            plain = [mask for mask in lowest if not mask.is_certain]
            placed = [mask for mask in masks if mask.has_shift]
            is_in_the_way = any(one.bits & other.bits for one in plain for other in placed)
            if len(plain) > 1 or (is_in_the_way and any(one.takes_unshifted for one in placed)):
                reason = "it starts at bit 0 as others do, so it may be for a value shifted down"
                self._omissions.doubt(self._drop(register, plain), reason)

    def _add_plain_masks(self) -> None:
        """A plain number is a mask only if a prefix of its name is a macro too."""
        by_root: dict[str, list[Macro]] = {}
        for macro in self._unused():
            defined = [prefix for prefix in prefixes(macro.name) if prefix in self._macros]
            if defined and not macro.is_constant:  # An enum's plain numbers are values.
                by_root.setdefault(defined[-1], []).append(macro)
        for root, macros in by_root.items():
            if root.startswith("__"):  # The compiler's and the library's, such as versions.
                continue
            is_new = root not in self.fields
            parents = {prefix for macro in macros for prefix in prefixes(macro.name)}
            offsets, values = offsets_among(macros), values_among(macros, self._macros)
            values |= self._modes(macros, values)
            counts = counts_among(macros)
            # A field is settled before the macros that are named under it.
            for macro in sorted(macros, key=lambda macro: self._depth(macro.name)):
                if (
                    macro.name in offsets
                    or macro.name in self._whole_modes
                    or self._labelled_field(macro)
                ):
                    continue
                if is_a_quantity(macro) and macro.name not in parents:
                    self._omissions.set_aside([macro.name], _A_QUANTITY)
                elif macro.name in values:
                    self._omissions.doubt(
                        [macro.name], "it seems a value or a bit's number, and no mask"
                    )
                elif macro.name in counts:
                    self._omissions.doubt([macro.name], "it is in decimal, as a count would be")
                else:
                    self._add_plain_mask(macro)
            if is_new and root in self.fields:
                others = [macro for macro in macros if macro.name not in values]
                self._drop_if_a_list_of_values(root, others)

    def _modes(self, macros: list[Macro], values: set[str]) -> set[str]:
        """The modes among them. A register whose modes are all named gets a field for them."""
        siblings: dict[str, list[Macro]] = {}
        for macro in macros:
            parent = next(prefix for prefix in prefixes(macro.name) if prefix in self._macros)
            if not self._labelled_field(macro) and not is_a_quantity(macro):
                siblings.setdefault(parent, []).append(macro)
        modes: set[str] = set()
        for parent, family in siblings.items():
            names = [macro.name for macro in family]
            is_a_register = self._depth(parent) == 0 and parent not in self.fields
            if is_a_register and values.isdisjoint(names) and (found := all_modes(parent, family)):
                stem = f"{parent}_{parent.rpartition('_')[2]}"
                self._masks[stem] = Mask(stem, max(found.values()), names, labels=found)
                self.fields[parent] = [self._masks[stem]]
                self._whole_modes.update(names)
            else:
                modes |= modes_among([macro for macro in family if macro.name not in values])
        return modes

    def _depth(self, name: str) -> int:
        return sum(prefix in self._macros for prefix in prefixes(name))

    def _drop_if_a_list_of_values(self, register: str, macros: list[Macro]) -> None:
        """Among the numbers 0 to 15, a few look like masks by chance."""
        refused = sum(macro.name in self._omissions.doubts for macro in macros)
        if refused > 2 * len(self.fields[register]):
            dropped = self._drop(register, self.fields[register])
            self._omissions.doubt(dropped, f"most numbers under {register} are no masks")

    def _add_plain_mask(self, macro: Macro) -> None:
        name = macro.name
        if name in self._above_certain or name in self._masks:
            return
        defined = (prefix for prefix in prefixes(name) if prefix in self._macros)
        register = next((prefix for prefix in defined if not self._is_a_field(prefix)), None)
        if register is None:
            return
        mask = mask_of(macro, name, is_certain=False)
        neighbours = self.fields.get(register, [])
        if not is_one_run(mask.bits):
            self._omissions.doubt([name], "its bits are not one run")
        elif other := next((other for other in neighbours if other.bits & mask.bits), None):
            self._omissions.doubt([name], f"its bits are those of {other.stem}")
        else:
            self._masks[name] = mask
            self.fields.setdefault(register, []).append(mask)

    def _is_a_field(self, name: str) -> bool:
        return name in self._masks and name not in self.fields

    def _labelled_field(self, macro: Macro) -> Mask | None:
        if MASK_SUFFIX.search(macro.name):
            return None
        for prefix in prefixes(macro.name):
            mask = self._masks.get(prefix)
            if mask and (mask.holds(macro.value) or self._restates(mask, macro)):
                return mask
            # `GENMASK` goes with `FIELD_PREP`, which takes values that are not yet shifted.
            takes_unshifted = mask and mask.is_certain and self._is_a_field(prefix)
            if mask and takes_unshifted and macro.value >> mask.width == 0:
                return mask
        return None

    def _restates(self, mask: Mask, macro: Macro) -> bool:
        word = after(mask.stem, macro.name).upper()
        return (word in _WIDTH_WORDS and macro.value == mask.width) or (
            word in _SHIFT_WORDS and macro.value == mask.shift
        )

    def _add_labels(self) -> None:
        values: dict[str, list[Macro]] = {}
        for macro in self._unused():
            mask = self._labelled_field(macro)
            if mask and self._restates(mask, macro):
                mask.macros.append(macro.name)
            elif mask:
                values.setdefault(mask.stem, []).append(macro)
        for stem, macros in values.items():
            labels.add(self._masks[stem], macros, self._omissions)
