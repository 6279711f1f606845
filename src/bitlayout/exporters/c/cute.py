"""C++ unions of `cute::bit_field` members, for CUTLASS."""

from bitlayout.compiler.bit_field import BitField
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams.captions import field_summary, layout_summary
from bitlayout.exporters.accessors.fields import Accessor, Inexpressible, Refusals
from bitlayout.exporters.c.text import is_reserved
from bitlayout.exporters.identifiers import identifiers
from bitlayout.exporters.source_text import block_comment

_INTRODUCTION = """\
/* For a little-endian target.
 *
 * A member holds the stored bits, unsigned and unscaled. Its storage word may make a union larger
 * than its record, whose own bytes are `record_bytes`; `{}` clears them. */
#pragma once

#include <cstdint>

#include <cute/container/bit_field.hpp>
"""


def render(compiled: Compiled, prefix: str = "") -> str:
    refusals = Refusals("cute::bit_field")
    names = identifiers({name: prefix + name for name in compiled.plans}, is_reserved)
    unions = [_union(names[name], plan, refusals) for name, plan in compiled.plans.items()]
    refusals.raise_any()
    return "\n".join([_INTRODUCTION, *unions])


def _union(name: str, plan: Plan, refusals: Refusals) -> str:
    found = {tuple(field.name for field in leaf.chain): leaf for leaf in leaves(plan)}
    members = identifiers(
        {path: "_".join(path) for path in found},
        lambda member: is_reserved(member) or member in (name, "record_bytes"),
    )
    lines = [block_comment(layout_summary(plan.name, plan)), f"union {name} {{"]
    lines.append(f"  std::uint8_t record_bytes[{plan.shape.size}];")
    for path, leaf in found.items():
        with refusals:
            bits = _bit_field(leaf)
            lines.append(f"  {block_comment(field_summary(leaf.name, leaf.field))}")
            lines.append(f"  cute::bit_field<{bits.start}, {bits.width}> {members[path]};")
    return "\n".join([*lines, "};", ""])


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
