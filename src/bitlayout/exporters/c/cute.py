"""C++ unions of `cute::bit_field` members, for CUTLASS."""

from bitlayout.compiler.bit_field import BitField
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams.captions import field_summary
from bitlayout.exporters.accessors import constants, placements
from bitlayout.exporters.accessors.fields import Accessor, Inexpressible, Refusals
from bitlayout.exporters.c.macros import comment_after
from bitlayout.exporters.c.text import is_reserved, literal
from bitlayout.exporters.identifiers import LABEL, Scope, identifiers, joined, mended
from bitlayout.exporters.source_text import block_comment

_INTRODUCTION = """\
/* For a little-endian target.
 *
 * A member holds the stored number, unscaled. Its storage word may make a union larger
 * than its record, whose own bytes are `record_bytes`; `{}` clears them. */
#pragma once

#include <cstdint>

#include <cute/container/bit_field.hpp>
"""


# CUTLASS pads a field with zeros, and casts the result through a pointer. That loses the sign of a
# narrow field, and breaks the aliasing rules for an enum of more than a byte.
_TYPED_FIELD = """\
#ifndef BITLAYOUT_BIT_FIELD_1
#define BITLAYOUT_BIT_FIELD_1
namespace bitlayout {
/* A cute::bit_field that reads as T, with its sign extended if it has one. */
template <std::uint32_t Start, std::uint32_t Width, class T>
struct bit_field {
  cute::bit_field<Start, Width> bits;

  CUTE_HOST_DEVICE constexpr T get() const {
    constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(0);
    constexpr std::uint64_t sign = std::uint64_t{is_signed} << (Width - 1);
    return static_cast<T>((std::uint64_t{bits.get()} ^ sign) - sign);
  }
  CUTE_HOST_DEVICE constexpr void set(T value) {
    bits.set(static_cast<decltype(bits.get())>(value));
  }
  CUTE_HOST_DEVICE constexpr operator T() const { return get(); }
  CUTE_HOST_DEVICE constexpr bit_field &operator=(T value) {
    set(value);
    return *this;
  }
};
}
#endif
"""


def render(compiled: Compiled, prefix: str = "") -> str:
    plans, refusals = placements.under_every_name(compiled).plans, Refusals("cute::bit_field")
    types = Scope(is_reserved)
    for name in plans:
        types.name((name,), prefix + name)
    unions = [_Union(types, prefix, name, plan).text(refusals) for name, plan in plans.items()]
    refusals.raise_any()
    body = "\n".join(types.resolved(unions))
    support = [_TYPED_FIELD] if "\n  bitlayout::bit_field<" in body else []
    return "\n".join([_INTRODUCTION, *support, body])


class _Union:
    def __init__(self, types: Scope, prefix: str, name: str, plan: Plan) -> None:
        self._types, self._prefix, self._name, self._plan = types, prefix, name, plan
        self._enums: list[str] = []

    def text(self, refusals: Refusals) -> str:
        plan, wanted = self._plan, self._prefix + self._name
        found = {tuple(field.name for field in leaf.chain): leaf for leaf in leaves(plan)}
        # A member with an enum's name would hide it.
        enums = [
            mended(joined((wanted, *path)))
            for path, leaf in found.items()
            if leaf.field.schema.enum
        ]
        taken = {mended(wanted), "record_bytes", *enums}
        members = identifiers(
            {path: "_".join(path) for path in found},
            lambda member: is_reserved(member) or member in taken,
        )
        lines = [f"union {self._types.name((self._name,), wanted)} {{"]
        lines.append(f"  std::uint8_t record_bytes[{plan.shape.size}];")
        for path, leaf in found.items():
            with refusals:
                lines.append(f"  {block_comment(field_summary(leaf.name, leaf.field))}")
                lines.append(f"  {self._member_type(leaf)} {members[path]};")
        summary = block_comment(constants.record_summary(plan.name, plan))
        return "\n".join([*self._enums, summary, *lines, "};", ""])

    def _member_type(self, leaf: LeafField) -> str:
        bits, accessor = _bit_field(leaf), Accessor(leaf)
        place = f"{bits.start}, {bits.width}"
        integer = f"std::{'' if accessor.signed else 'u'}int{bits.value_bits}_t"
        enum = self._enum(accessor, integer)
        if accessor.signed or (enum and bits.value_bits > 8):
            return f"bitlayout::bit_field<{place}, {enum or integer}>"
        return f"cute::bit_field<{place}, {enum}>" if enum else f"cute::bit_field<{place}>"

    def _enum(self, accessor: Accessor, integer: str) -> str | None:
        """Declares the field's enum, if it has labels, and gives its name."""
        labels = list(constants.labels(accessor.field))
        if not labels:
            return None
        key = (self._name, *accessor.path, LABEL)
        name = self._types.name(key, self._prefix + joined(key))
        members = identifiers({label: joined(label) for label, _, _ in labels}, is_reserved)
        self._enums.append(f"enum class {name} : {integer} {{")
        for label, number, description in labels:
            self._enums.append(
                f"  {members[label]} = {literal(number)},{comment_after(description)}"
            )
        self._enums.append("};")
        return name


def _bit_field(leaf: LeafField) -> BitField:
    site, accessor = leaf.field.site, Accessor(leaf)
    if leaf.dims:
        reason = "is in an array"
    elif site.width > 64:
        reason = "is wider than 64 bits"
    elif accessor.code:
        reason = f"has the encoding {accessor.code}"
    else:
        bits = leaf.memory_bits().tolist()
        if bits == list(range(bits[0], bits[0] + site.width)):
            return BitField(bits[0], site.width)
        reason = "is scattered" if len(site.numbers) > 1 else "is not one run of little-endian bits"
    raise Inexpressible(leaf, f"{reason}; export to c instead")
