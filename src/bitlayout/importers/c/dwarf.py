"""DWARF's structs and unions as layouts."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from bitlayout.importers.c import cute
from bitlayout.importers.c import dwarf_places as places
from bitlayout.importers.c.compiler import CCompiler
from bitlayout.importers.c.dwarf_entries import AGGREGATES, POINTERS, DebugEntry, DebugInfo
from bitlayout.importers.c.elf_files import byte_order_of, debug_info
from bitlayout.importers.imported import Imported, Keys, Origin, unused
from bitlayout.numeric import IntType
from bitlayout.schema import limits
from bitlayout.schema.layouts import BUILT_IN_TYPES

# Values of DW_AT_encoding.
_BOOLEAN, _FLOAT, _SIGNED, _UNSIGNED = (2,), (4,), (5, 6), (1, 7, 8, 16)
_RESERVED_NAME = re.compile(r"std::|(?:typedef )?__|max_align_t$")
_UNDESCRIBED = (
    "the debug information does not describe its type; for a C++ class, compile with "
    "-femit-class-debug-always (GCC) or -fstandalone-debug (Clang)"
)
# In place of a file's name, for the library's types that none of the user's holds.
_LIBRARY = "<library>"


class ImportedFromC(Imported):
    """Says nothing of the types that a program only has because it includes a library."""

    def warn(self, origin: Origin, message: str) -> None:
        if origin.file != _LIBRARY:
            super().warn(origin, message)

    def note(self, origin: Origin, message: str) -> None:
        if origin.file != _LIBRARY:
            super().note(origin, message)


class _Layout(NamedTuple):
    """A layout being filled. `c_type` is how C code can name it."""

    fields: Keys
    views: set[str]
    order: str
    origin: Origin
    c_type: str


class Structs:
    """Adds every named struct and union, once however many units repeat it."""

    def __init__(self, imported: Imported, char_array: Keys) -> None:
        self._imported, self._char_array = imported, char_array
        self._same_name: dict[str, list[str]] = {}
        # The layouts of the types that are the user's own, and not the system's.
        self.own: dict[str, None] = {}

    def read(self, elf: Any, source: Path, compiler: CCompiler | None = None) -> None:
        """`compiler` is the one that made `elf` from a header."""
        info = DebugInfo(debug_info(elf, source))
        self._target_order, self._compiler = byte_order_of(elf), compiler
        self._names: dict[tuple[tuple[int, int], str], str] = {}
        if info.is_split():
            message = "left out the types in .dwo files; compile it without -gsplit-dwarf"
            self._imported.warn(Origin("", str(source)), message)
        self._has_reversed_numbers = any(entry.byte_order for entry in info.entries("base_type"))

        named = [(entry, entry.qualified_name()) for entry in info.entries("typedef", *AGGREGATES)]
        others = []
        for entry, name in named:
            if name and not self._is_own(entry, name):
                others.append((entry, name))
            elif name and (layout := self._add(entry, Origin(name, str(source)))):
                self.own[layout] = None
        for entry, name in others:
            # A header with no types of its own is there for those that it includes.
            is_wanted = not self.own and not _RESERVED_NAME.match(name)
            self._add(entry, Origin(name, str(source) if is_wanted else _LIBRARY))

    def reserved(self) -> set[str]:
        """The layouts whose names only a language's own library may use."""
        return {name for name in self._imported.layouts if _RESERVED_NAME.match(name)}

    def _is_own(self, entry: DebugEntry, name: str) -> bool:
        if self._compiler is None:
            return not _RESERVED_NAME.match(name)
        file = entry.file()
        is_built_in = file is None or "<built-in>" in file or name.startswith("__va_list")
        return not is_built_in and file not in self._compiler.system_files

    def _add(self, entry: DebugEntry, origin: Origin) -> str | None:
        try:
            struct: DebugEntry | None = entry
            if entry.tag == "typedef":
                type = entry.type()
                struct = None if type.lengths else type.entry
            if struct is None or not struct.is_complete_aggregate or struct.is_empty_class:
                return None
            if cute.is_bit_field(struct):
                return None
            if not any(struct.members()):
                raise ValueError("the debug information names none of its members")
            return self._layout_name(struct, origin, _c_name(entry), 0)
        except ValueError as error:
            self._imported.warn(origin, f"left out: {error}")
            return None

    def _layout_name(self, struct: DebugEntry, origin: Origin, c_type: str, depth: int) -> str:
        name = origin.path
        if (struct.identity, name) not in self._names:
            keys = self._layout(struct, origin, c_type, depth)
            namesakes = self._same_name.setdefault(name, [])
            given = next((one for one in namesakes if self._imported.layouts[one] == keys), None)
            if given is None:
                given = self._imported.add_layout(name, keys, origin)
                namesakes.append(given)
                if given != name:
                    self._imported.note(origin, f"two types have this name; one is now {given!r}")
            self._names[struct.identity, name] = given
        return self._names[struct.identity, name]

    def _layout(self, struct: DebugEntry, origin: Origin, c_type: str, depth: int) -> Keys:
        order = self._order_of(struct, 0, c_type, origin)
        layout = _Layout({}, set(), order, origin, c_type)
        self._flatten(struct, order, 0, None, layout, depth)
        width = 8 * struct.value("byte_size", 0)
        if _has_cute_fields(struct) and (whole := layout.fields.pop(cute.RECORD_BYTES, None)):
            width = whole["width"] * whole.get("count", 1)
        return {
            "width": width,
            "byte_order": order,
            "bit_order": "lsb0" if order == "little" else "msb0",
            "fields": layout.fields,
        }

    def _order_of(self, struct: DebugEntry, base: int, c_type: str, origin: Origin) -> str:
        if order := places.stated_order(struct, self._target_order):
            return order
        compiler = self._compiler
        if compiler and compiler.language == "c" and compiler.may_reverse_structs:
            is_nameable = not compiler.errors(f"{c_type} bitlayout_probe;\n")
            if is_nameable:
                return places.probed_order(compiler, c_type, struct, base, self._target_order)
        if self._has_reversed_numbers:
            message = (
                "the debug information does not show the byte order of a struct of enums; took "
                "the target's, so load its header if it has a scalar_storage_order"
            )
            self._imported.warn(origin, message)
        return self._target_order

    def _flatten(
        self,
        struct: DebugEntry,
        order: str,
        base: int,
        view: str | None,
        layout: _Layout,
        depth: int,
    ) -> None:
        """Anonymous members and bases lend their fields; a union's later members are views."""
        if depth > limits.NESTING:
            raise ValueError(limits.TOO_DEEP)
        is_union = struct.tag == "union_type"
        # Those lie side by side, though all start at the union's first byte.
        is_cute = is_union and _has_cute_fields(struct)
        for index, member in enumerate(struct.members()):
            own_view = view
            if not cute.is_bit_field(member.type().entry) if is_cute else is_union and index:
                own_view = unused(member.name or "variant", layout.views)
                layout.views.add(own_view)
            origin = layout.origin.of(member.name or "(anonymous)")
            try:
                start = base + places.start_of(member, self._target_order)
                inner = member.type().entry
                if inner and inner.is_empty_class:
                    continue
                if member.name:
                    keys = self._field(member, order, start, layout, depth)
                    keys["view"] = own_view
                    self._imported.add_field(layout.fields, member.name, keys, origin)
                elif inner and inner.is_complete_aggregate:
                    inner_order = self._order_of(inner, start, layout.c_type, origin)
                    self._flatten(inner, inner_order, start, own_view, layout, depth + 1)
                elif member.value("bit_size") is None:
                    raise ValueError(_UNDESCRIBED)
            except ValueError as error:
                self._imported.warn(origin, f"left out: {error}")

    def _field(
        self, member: DebugEntry, order: str, start: int, layout: _Layout, depth: int
    ) -> Keys:
        """`order` is that of the struct that declares the member."""
        origin = layout.origin.of(member.name)
        entry, named_order, alias, lengths = member.type()
        if entry is None or (entry.tag in AGGREGATES and not entry.is_complete_aggregate):
            raise ValueError(_UNDESCRIBED)
        if 0 in lengths:
            raise ValueError("an array of no fixed length takes no room in the record")
        width = places.width_of(member)
        keys: Keys = {"at": start, "width": width}
        if cute.is_bit_field(entry):
            keys = self._cute_field(entry, start, layout, origin, depth)
            keys["stride"] = width if lengths else None
        elif lengths and entry.name == "char":
            keys |= {"width": width * lengths[-1], **self._char_array}
            lengths = lengths[:-1]
        elif entry.tag in AGGREGATES:
            element = member.name + "[0]" * len(lengths)
            c_type = f"__typeof__((({layout.c_type} *)0)->{element})"
            name = entry.qualified_name() or (alias.qualified_name() if alias else "")
            if name and name not in BUILT_IN_TYPES:
                keys["type"] = self._layout_name(
                    entry, Origin(name, origin.file), c_type, depth + 1
                )
            else:
                keys["type"] = self._layout(entry, origin, c_type, depth + 1)
        elif (scalar := self._scalar(entry, width, origin)) == {"type": "bytes"}:
            keys |= scalar
        else:
            if entry.tag in POINTERS:
                order = self._target_order
            if named_order not in (None, order) and (start % 8 or width % 8):
                message = "a bit field is in the struct's byte order, whatever its typedef"
                self._imported.warn(origin, message)
            elif named_order:
                order = named_order
            keys = places.place(start, width, order, layout.order) | scalar
        return keys | {"count": math.prod(lengths) if lengths else None}

    def _cute_field(
        self, entry: DebugEntry, start: int, layout: _Layout, origin: Origin, depth: int
    ) -> Keys:
        if layout.order != "little":
            raise ValueError("a cute::bit_field is only read for a little-endian target")
        first, width, type = cute.bit_field(entry)
        keys: Keys = {"at": start + first, "width": width}
        if type is None:
            return keys
        # Its bits are padded with zeros and taken as that type, so a narrower field has no sign.
        is_whole = width == 8 * type.value("byte_size", 0)
        if type.tag in AGGREGATES:
            if is_whole and type.is_complete_aggregate and (name := type.qualified_name()):
                keys["type"] = self._layout_name(type, Origin(name, origin.file), name, depth + 1)
        elif is_whole or cute.extends_sign(entry) or type.value("encoding") in _BOOLEAN:
            keys |= self._scalar(type, width, origin)
        elif type.tag == "enumeration_type":
            pairs = [(item.name, item.value("const_value")) for item in type.children()]
            keys["enum"] = self._imported.enum(pairs, IntType(width, False), origin)
        return keys

    def _scalar(self, entry: DebugEntry, width: int, origin: Origin) -> Keys:
        if entry.tag == "ptr_to_member_type":
            raise ValueError("the debug information gives no size for a pointer to a member")
        if not 0 < width <= limits.INTEGER_BITS:
            raise ValueError(f"its type is {width} bits wide")
        encoding = entry.value("encoding")
        if entry.tag == "enumeration_type":
            pairs = [(item.name, item.value("const_value")) for item in entry.children()]
            if not encoding and (underlying := entry.type().entry):
                encoding = underlying.value("encoding")
            signed = encoding in _SIGNED or any(number < 0 for _, number in pairs)
            labels = self._imported.enum(pairs, IntType(width, signed), origin)
            return {"type": "int" if signed else None, "enum": labels}
        if entry.tag in POINTERS or encoding in _UNSIGNED:
            return {}
        if encoding in (*_SIGNED, *_BOOLEAN):
            return {"type": "int" if encoding in _SIGNED else "bool"}
        if encoding in _FLOAT and width in (16, 32, 64):
            return {"type": "bfloat16" if "bf16" in entry.name else f"float{width}"}
        self._imported.warn(
            origin, f"no field type matches {entry.name or entry.tag}; it is read as bytes"
        )
        return {"type": "bytes"}


def _has_cute_fields(struct: DebugEntry) -> bool:
    return any(cute.is_bit_field(member.type().entry) for member in struct.members())


def _c_name(entry: DebugEntry) -> str:
    keyword = {"structure_type": "struct ", "union_type": "union "}.get(entry.tag, "")
    return keyword + entry.name
