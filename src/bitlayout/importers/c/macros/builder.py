"""The layouts and map entries for the fields that macros describe."""

from bitlayout.compiler.site import range_text, runs_of
from bitlayout.importers.c.compiler import Definition
from bitlayout.importers.c.macros import cmsis
from bitlayout.importers.c.macros.cmsis import Peripheral, spelled_plainly
from bitlayout.importers.c.macros.masks import (
    Mask,
    after,
    prefixes,
)
from bitlayout.importers.c.macros.values import Macro
from bitlayout.importers.imported import Imported, Keys, Origin
from bitlayout.numeric import uint_bit
from bitlayout.numeric.arithmetic import round_up_to
from bitlayout.schema.literals import reads_as_number

# pico-sdk's. A bit that clears itself is written as any other, and F marks a FIFO.
_ACCESSES: dict[str, Keys] = {
    '"RW"': {},
    '"SC"': {},
    '"RO"': {"access": "ro"},
    '"WO"': {"access": "wo"},
    '"WC"': {"access": "w1c"},
    '"WF"': {"access": "wo"},
    '"RF"': {"access": "ro", "read_effect": True},
    '"RWF"': {"read_effect": True},
}


class Builder:
    """`names` are those of its layouts, and `used` those of the macros that it read itself."""

    def __init__(
        self,
        imported: Imported,
        origin: Origin,
        byte_order: str,
        comments: dict[str, str | None],
        definitions: dict[str, Definition],
        macros: list[Macro],
    ) -> None:
        self.names: list[str] = []
        self.used: set[str] = set()
        self._imported, self._origin, self._comments = imported, origin, comments
        self._definitions, self._macros = definitions, {macro.name: macro for macro in macros}
        self._orders = {"byte_order": "big", "bit_order": "lsb0"} if byte_order == "big" else {}
        # By a register's name and width.
        self._layouts: dict[tuple[str, int], str] = {}

    def add(self, registers: dict[str, list[Mask]], peripherals: list[Peripheral]) -> None:
        by_spelling = {spelled_plainly(name): name for name in registers}
        placed = set()
        for peripheral in peripherals:
            for member in peripheral.members:
                register = cmsis.register_of(peripheral, member, by_spelling)
                if register:
                    placed.add(register)
                    layout = self._layout(register, registers[register], member.width)
                else:
                    layout = member.layout or self._undivided(peripheral, member)
                name = peripheral.name + member.path
                address = peripheral.address + member.offset
                self._imported.place(name, address, layout, self._origin.of(name))
        for register, masks in registers.items():
            macro = self._macros.get(register)
            if macro and macro.register_width:
                layout = self._layout(register, masks, macro.register_width)
                self._imported.place(layout, macro.value, layout, self._origin.of(register))
            elif register not in placed:
                end = max(mask.all_bits_in(32).bit_length() for mask in masks)
                self._layout(register, masks, round_up_to(end, 32))

    def _undivided(self, peripheral: Peripheral, member: cmsis.Member) -> str:
        """A register with no macros gets one field, named as the register."""
        name = f"{peripheral.families[0]}_{member.name}"
        if (name, member.width) not in self._layouts:
            self._add_layout(name, member.width, {member.name: {"width": member.width, "at": 0}})
        return self._layouts[name, member.width]

    def _layout(self, register: str, masks: list[Mask], width: int) -> str:
        if (register, width) not in self._layouts:
            fields: Keys = {}
            views: list[int] = []
            # Of two fields on the same bits, the one that is defined first is in the main view.
            viewed = [(mask, _view_for(mask.all_bits_in(width), views)) for mask in masks]
            for mask, view in sorted(viewed, key=lambda pair: (pair[1] or "", pair[0].shift)):
                name = _field_name(register, mask)
                origin = self._origin.of(register).of(name)
                keys = self._field(mask, mask.bits_in(width), origin) | {"view": view}
                self._imported.add_field(fields, name, keys, origin)
                if mask.conflict:
                    self._imported.warn(origin, f"{mask.conflict}; took the first, which code uses")
            self._add_layout(register, width, fields)
        return self._layouts[register, width]

    def _add_layout(self, name: str, width: int, fields: Keys) -> None:
        description = self._comments.get(name)
        keys = {"description": description, "width": width, **self._orders, "fields": fields}
        if f"{name}_BITS" in self._macros and (reset := self._macros.get(f"{name}_RESET")):
            keys["reset"] = reset.value  # In pico-sdk. Elsewhere that name is a flag's.
            self.used |= {f"{name}_{word}" for word in ("BITS", "RESET", "OFFSET")}
        self._layouts[name, width] = self._imported.add_layout(name, keys, self._origin.of(name))
        self.names.append(self._layouts[name, width])

    def _field(self, mask: Mask, bits: int, origin: Origin) -> Keys:
        labels = [
            (f"_{label}" if reads_as_number(label) else label, number)
            for label, number in mask.labels.items()
        ]
        own_macros = (name for name in (mask.stem, *mask.macros[:2]) if name in mask.macros)
        comments = (self._comments.get(name) for name in own_macros)
        return {
            "at": _pieces(bits),
            "count": mask.count,
            "stride": mask.stride,
            **self._access(mask),
            "enum": self._imported.enum(labels, uint_bit(bits.bit_count()), origin),
            # Some vendors' comments only repeat the mask.
            "description": next(
                (one for one in comments if one and not reads_as_number(one)), None
            ),
        }

    def _access(self, mask: Mask) -> Keys:
        stated = self._definitions.get(f"{mask.stem}_ACCESS")
        if stated is None or not stated.body.startswith('"'):
            return {}
        self.used |= {stated.name, f"{mask.stem}_RESET"}
        return _ACCESSES.get(stated.body, {"access": "unknown"})


def _field_name(register: str, mask: Mask) -> str:
    """Without its register's name, or else without the first word that the two share."""
    if f"{mask.stem}_V" in mask.macros or register not in (mask.stem, *prefixes(mask.stem)):
        shared = register.partition("_")[0]
        return after(shared, mask.stem) if shared in prefixes(mask.stem) else mask.stem
    if mask.stem == register and mask.has_shift and f"{register}_BITS" in mask.macros:
        return register.partition("_")[2] or register
    return after(register, mask.stem) or after(register, mask.macros[0]) or register


def _pieces(bits: int) -> int | str | list[int | str]:
    """`at` for these bits."""
    pieces: list[int | str] = [
        run.start if run.width == 1 else range_text(run, "lsb0")
        for run in reversed(runs_of(bits, bits.bit_count()))
    ]
    return pieces if len(pieces) > 1 else pieces[0]


def _view_for(bits: int, views: list[int]) -> str | None:
    """The first view with room for a field. `views` has the bits that each one holds."""
    index = next((index for index, taken in enumerate(views) if not taken & bits), len(views))
    if index == len(views):
        views.append(0)
    views[index] |= bits
    if index == 0:
        return None
    return "alternate" if index == 1 else f"alternate_{index}"
