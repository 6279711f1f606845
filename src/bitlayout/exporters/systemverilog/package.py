"""One package: structs, enums, resets and addresses, and functions for what no struct can hold."""

from collections.abc import Iterator
from functools import partial

from bitlayout.compiler.access import behaviour_of, mask_of
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.exporters.accessors import constants, placements
from bitlayout.exporters.accessors.checksums import checksum_fields
from bitlayout.exporters.accessors.fields import Accessor, Refusals, accessors
from bitlayout.exporters.identifiers import LABEL, Key, Scope, identifiers, joined
from bitlayout.exporters.source_text import block_comment, indented
from bitlayout.exporters.systemverilog import checksums, structs, text
from bitlayout.exporters.systemverilog.functions import Functions, is_among, plain_type

_INTRODUCTION = """\
/* A struct's bits are the record's integer. Members and functions carry the stored integer:
 * value = stored * SCALE + OFFSET, and a float is its bit pattern. A field that is scattered, has
 * an encoding or may share its bits lies in members named `bits_...`, and has `layout_get_field`
 * and `layout_set_field`. A setter returns the changed record, and checks no constraint or
 * condition. An index past an array's end reads 0 and writes nothing. */

/* The file may have any name, a design uses only part of it, msb0 arrays count upwards, and a
 * member keeps its field's name even if that is a word of C++. */
/* verilator lint_save */
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSED */
/* verilator lint_off LITENDIAN */
/* verilator lint_off SYMRSVDWORD */"""
# The least that IEEE 1800 lets a tool allow for a packed array.
_WIDEST_RECORD = 1 << 16


def render(compiled: Compiled, prefix: str = "") -> str:
    compiled, refusals = placements.under_every_name(compiled), Refusals("SystemVerilog")
    for name, plan in compiled.plans.items():
        if plan.shape.width > _WIDEST_RECORD:
            limit = f"a packed struct may have at most {_WIDEST_RECORD:,} bits"
            refusals.add(name, f"is too wide for SystemVerilog, where {limit}; export its parts")
        else:
            accessors(plan, refusals)
            with refusals:
                checksum_fields(plan)
    refusals.raise_any()
    body = indented(_Package(compiled, prefix).lines())
    lines = [_INTRODUCTION, f"package {prefix}layouts_pkg;", *body, "", "endpackage"]
    return "\n".join([*lines, "/* verilator lint_restore */", ""])


class _Package:
    def __init__(self, compiled: Compiled, prefix: str) -> None:
        self._compiled, self._prefix = compiled, prefix
        self._keys = constants.inside_out(compiled)
        self._placed = {
            name for entry in compiled.schema.map for name in (entry.name, entry.layout)
        }
        # Types are named first, since no member, constant or function may take a type's name.
        type_keys = dict(self._type_keys())
        names = identifiers({key: self._joined(key) for key in type_keys.values()}, text.is_keyword)
        self._types = {subject: names[key] for subject, key in type_keys.items()}
        self._type_names = set(names.values())
        self._scope = Scope(lambda name: text.is_keyword(name) or name in self._type_names)

    def _type_keys(self) -> Iterator[tuple[Plan | tuple[Plan, FieldPlan], Key]]:
        """Each layout has a struct, and some of its fields have a type of their own."""
        for plan, key in self._keys.items():
            yield plan, (*key, "t")
        for plan, key in self._keys.items():
            for field in plan.fields.values():
                if field.conversion.labels:
                    yield (plan, field), (*key, field.name, LABEL, "e")
                elif _is_signed_array(field) and structs.is_member(plan, field):
                    yield (plan, field), (*key, field.name, LABEL, "t")

    def _joined(self, key: Key) -> str:
        return self._prefix + joined(key)

    def lines(self) -> list[str]:
        has_checksums = any(plan.has_checksums for plan in self._keys)
        lines = list(checksums.STEPS) if has_checksums else []
        for plan, key in self._keys.items():
            lines += self._layout(plan, key)
        lines += self._addresses()
        return self._scope.resolved(lines)

    def _constant_name(self, *key: str) -> str:
        return self._scope.name(key, self._joined(key).upper())

    def _function_name(self, layout: Key, verb: str, path: Key) -> str:
        return self._scope.name(("", verb, *layout, *path), self._joined((*layout, verb, *path)))

    def _own_type(self, plan: Plan, field: FieldPlan) -> str | None:
        return self._types.get((plan, field))

    def _member_type(self, plan: Plan, field: FieldPlan) -> str:
        site = field.site
        array = text.dimension(site.count, site.step < 0) if site.count else ""
        if field.inner:
            return f"{self._types[field.inner]} {array}".rstrip()
        if own := self._own_type(plan, field):
            return f"{own} {array}".rstrip()
        accessor = Accessor(LeafField(plan, (field,)))
        if site.width == 1 and not accessor.signed:
            return f"logic {array}".rstrip()
        return plain_type(accessor).replace("[", f"{array}[", 1)

    def _layout(self, plan: Plan, key: Key) -> Iterator[str]:
        record, shape = self._types[plan], plan.shape
        yield ""
        is_named = len(key) == 1
        title = plan.name if is_named else ".".join(key)
        yield block_comment(f"Layout {constants.record_summary(title, plan)}")
        for field in plan.fields.values():
            if not field.inner:
                yield from self._declarations(Accessor(LeafField(plan, (field,))), key)
        yield from structs.struct(plan, record, partial(self._member_type, plan), self._type_names)
        reset = text.literal(plan.reset.bits >> shape.pad, shape.width)
        yield f"localparam int {self._constant_name(*key, 'WIDTH')} = {shape.width};"
        yield f"localparam {record} {self._constant_name(*key, 'RESET')} = {reset};"
        if (new := constants.new_record(plan)) != plan.reset.bits:
            number = text.literal(new >> shape.pad, shape.width)
            yield f"localparam {record} {self._constant_name(*key, 'NEW')} = {number};"
        masks = _access_masks(plan)
        is_plain = len(masks) == 2 and masks["READ"] == masks["WRITE"]
        if is_named and (key[0] in self._placed or not is_plain):
            for kind, mask in masks.items():
                name, number = (
                    self._constant_name(*key, kind, "MASK"),
                    text.literal(mask >> shape.pad, shape.width),
                )
                yield f"localparam {text.vector(shape.width)} {name} = {number};"
        if is_named:
            yield from self._functions(plan, key, record)

    def _declarations(self, accessor: Accessor, layout: Key) -> Iterator[str]:
        """The types and constants of a field of the layout itself."""
        field, plain = accessor.field, plain_type(accessor)
        key = (*layout, field.name)
        own = self._own_type(accessor.leaf.plan, field)
        if own and field.conversion.labels:
            yield from self._enum(accessor, key, own)
        elif own:
            yield f"typedef {plain} {own};"
        for label, number, description in constants.labels(field):
            if "WRITE" in label[:-2] or label[-1] not in field.conversion.labels:
                value = text.literal(number, accessor.width, accessor.signed)
                yield from _label_comment(description)
                yield f"localparam {plain} {self._constant_name(*key, *label)} = {value};"
        for kind, factor in constants.factors(field):
            name = self._constant_name(*key, kind)
            if isinstance(factor, float):
                yield f"localparam real {name} = {factor!r};"
            else:
                yield _integer(name, factor)
        if terms := constants.coefficients(field):
            name, numbers = self._constant_name(*key, "POLYNOMIAL"), ", ".join(map(repr, terms))
            yield f"localparam real {name} [{len(terms)}] = '{{{numbers}}};"
        if field.missing:
            least = text.literal(field.missing.least, accessor.width, accessor.signed)
            yield f"localparam {plain} {self._constant_name(*key, 'MISSING')} = {least};"
            name = self._function_name(key, "is_missing", ())
            test = f"return {is_among(accessor, 'value', field.missing)};"
            yield from text.function("logic", name, [f"{plain} value"], [test])

    def _enum(self, accessor: Accessor, key: Key, name: str) -> Iterator[str]:
        """An enum has each number once, so further labels for it are constants."""
        conversion = accessor.field.conversion
        names = {label: self._constant_name(*key, LABEL, label) for label in conversion.labels}
        texts = accessor.field.schema.label_descriptions or {}
        members, aliases = [], []
        for label, number in conversion.labels.items():
            first = conversion.label_of[number]
            if label == first:
                value = text.literal(number, accessor.width, accessor.signed)
                members.append(
                    "\n".join([*_label_comment(texts.get(label)), f"{names[label]} = {value}"])
                )
            else:
                aliases += _label_comment(texts.get(label))
                aliases.append(f"localparam {name} {names[label]} = {names[first]};")
        yield f"typedef enum {plain_type(accessor)} {{"
        yield from indented(",\n".join(members).split("\n"))
        yield f"}} {name};"
        yield from aliases

    def _functions(self, plan: Plan, key: Key, record: str) -> Iterator[str]:
        name = partial(self._function_name, key)
        for leaf in leaves(plan):
            if leaf.field.schema.checksum or not _is_reached_by_members(leaf):
                accessor = Accessor(leaf)
                has_labels = leaf.field.conversion.labels
                enum = self._own_type(leaf.owner, leaf.field) if has_labels else None
                functions = Functions(accessor, record, enum)
                yield structs.field_comment(leaf.name, leaf.field)
                yield from functions.getter(name("get", accessor.path))
                yield from functions.setter(name("set", accessor.path))
        if plan.has_checksums:
            yield from checksums.functions(checksum_fields(plan), record, name)

    def _addresses(self) -> Iterator[str]:
        compiled = self._compiled
        bits = constants.address_bits(compiled)
        if compiled.schema.map:
            yield from ("", block_comment(constants.address_remark(compiled) or "Addresses"))
        interrupts: dict[Key, int] = {}
        for name, description, base, own in placements.peripherals(compiled):
            yield block_comment(": ".join(filter(None, [f"Block {name}", description])))
            width, constant = max(bits, base.bit_length()), self._constant_name(name, "BASE")
            yield f"localparam {text.vector(width)} {constant} = {text.literal(base, width)};"
            interrupts |= own
        for key, number in interrupts.items():
            yield _integer(self._scope.name(key, self._joined(key[:2]).upper()), number)
        for entry in compiled.schema.map:
            for kind, number in constants.entry_constants(entry):
                name = self._constant_name(entry.name, kind)
                yield f"localparam {text.vector(bits)} {name} = {text.literal(number, bits)};"


def _integer(name: str, number: int) -> str:
    if (bits := number.bit_length() + 1) <= 32:
        return f"localparam int {name} = {number};"
    value = text.literal(number, bits, signed=True)
    return f"localparam {text.vector(bits, signed=True)} {name} = {value};"


def _label_comment(description: str | None) -> list[str]:
    # A tool would take a comment that began with its own name for a directive.
    return [block_comment(f"Means: {description}")] if description else []


def _access_masks(plan: Plan) -> dict[str, int]:
    """The bits that software may read, and write; and those of each side effect, such as W1C."""
    masks = {"READ": 0, "WRITE": 0}
    for leaf in leaves(plan):
        behaviour = behaviour_of(*leaf.chain)
        kinds = ["READ"] * behaviour.is_readable + ["WRITE"] * behaviour.is_writable
        kinds += (
            effect.upper()
            for effect in (behaviour.on_write, behaviour.on_read)
            if effect and effect != "unknown"
        )
        for kind in kinds:
            masks[kind] = masks.get(kind, 0) | mask_of(leaf)
    return masks


def _is_signed_array(field: FieldPlan) -> bool:
    """A packed array's elements keep their sign only by having a named type."""
    return field.site.count is not None and field.conversion.storable.least < 0


def _is_reached_by_members(leaf: LeafField) -> bool:
    owner = leaf.plan
    for field in leaf.chain:
        if not structs.is_member(owner, field):
            return False
        owner = field.inner or owner
    return True
