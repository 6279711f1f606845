"""A header for C11, C++17 and CUDA: constants, and inline accessors for every field."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import partial

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams.captions import field_summary, layout_summary
from bitlayout.exporters.accessors import constants
from bitlayout.exporters.accessors.checksums import checksum_fields
from bitlayout.exporters.accessors.fields import Accessor, Refusals, accessors
from bitlayout.exporters.accessors.walks import LIMB_BITS
from bitlayout.exporters.c import checksums, support, text
from bitlayout.exporters.c.functions import Functions
from bitlayout.exporters.identifiers import LABEL, Key, Scope, joined
from bitlayout.exporters.source_text import block_comment

_INTRODUCTION = """\
/* Accessors carry the stored integer, with any encoding undone and its sign extended:
 * value = stored * SCALE + OFFSET, and a float is its bit pattern. A setter keeps the low bits of
 * its value and checks no constraint or condition. An index past an array's end reads 0 and writes
 * nothing. A field of more than 64 bits is 64-bit limbs, low limb first. SHIFT and MASK place a
 * field in the record's integer.
 *
 * `get` and `set` are for ordinary memory. For a device's register, read its value and use
 * `layout_field_of(value)` and `layout_with_field(value, x)`.
 *
 * Each `#ifdef` keeps another header's macro from being replaced in silence. */
"""
_COMMENT = re.compile(r"/\*.*?\*/")
_WIDEST_BY_VALUE = 64
# Programs rely on how clashes among these are settled, so every other name gives way to them.
_FIRST_CONSTANTS = {
    *("SIZE", "RESET", "RESET_BYTES", "ADDRESS"),
    *("WIDTH", "SHIFT", "MASK", "COUNT", "SCALE", "OFFSET"),
}
_FIRST_VERBS = ("get", "set")
_VERBS_AFTER_THE_FIELD = ("of", "is_missing")


def render(compiled: Compiled, prefix: str = "") -> str:
    return _Header(prefix).source(compiled)


def _guarded(section: str) -> str:
    """The guard depends on the code alone, so that two headers may both hold a layout."""
    digest = hashlib.sha256(_COMMENT.sub("", section).encode()).hexdigest()
    guard = f"BITLAYOUT_{digest[:16].upper()}"
    return f"\n#ifndef {guard}\n#define {guard}\n{section}\n#endif\n"


class _Header:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._scope = Scope(text.is_reserved)
        self._refusals = Refusals("C")
        self._clash_checks: list[str] = []

    def source(self, compiled: Compiled) -> str:
        sections = [self._section(self._layout(*item)) for item in compiled.plans.items()]
        if compiled.schema.map:
            sections.append(self._section(self._addresses(compiled)))
        self._refusals.raise_any()
        body = "".join(map(_guarded, self._scope.resolved(sections)))
        return _INTRODUCTION + support.needed_by(body) + body

    def _section(self, lines: Iterable[str]) -> str:
        """The lines, after the checks that `_define` adds as they are made."""
        self._clash_checks.clear()
        definitions = list(lines)
        return "\n".join([*self._clash_checks, *definitions])

    def _function_name(self, layout: str, verb: str, path: tuple[str, ...]) -> str:
        words = [layout, *path, verb] if verb in _VERBS_AFTER_THE_FIELD else [layout, verb, *path]
        wanted = self._prefix + "_".join(words)
        return self._scope.name(("", verb, layout, *path), wanted, yields=verb not in _FIRST_VERBS)

    def _define(self, key: Key, value: str | None, *, is_integer: bool = True) -> str:
        """A macro's line. Its check for a clash goes to the top of its section."""
        if value is None:
            return block_comment(f"{'_'.join(key)} is too large for a C constant")
        wanted = (self._prefix + joined(key)).upper()
        is_first = key[-1] in _FIRST_CONSTANTS or key[-2] == LABEL
        name = self._scope.name(key, wanted, yields=not is_first)
        if is_integer:
            check = [f"BITLAYOUT_AGREE({name}, {value});", f"#undef {name}"]
        else:
            check = [f'#error "{name} is already defined; export with --prefix"']
        self._clash_checks += [f"#ifdef {name}", *check, "#endif"]
        return f"#define {name} {value}"

    def _define_bytes(self, key: Key, plan: Plan, bits: int) -> str:
        """An initialiser of a record. C supplies the zeros at its end."""
        data = plan.shape.order.to_bytes(bits, plan.shape.size).rstrip(b"\0") or b"\0"
        initialiser = text.initialiser(f"{byte:#04x}" for byte in data)
        return self._define(key, initialiser, is_integer=False)

    def _layout(self, name: str, plan: Plan) -> Iterator[str]:
        shape = plan.shape
        yield f"\n{block_comment(layout_summary(plan.name, plan))}"
        yield self._define((name, "SIZE"), str(shape.size))
        if shape.width <= 64:
            yield self._define((name, "RESET"), text.hexadecimal(plan.reset.bits >> shape.pad))
        else:
            yield self._define_bytes((name, "RESET_BYTES"), plan, plan.reset.bits)
        if (new := constants.new_record(plan)) != plan.reset.bits:
            yield self._define_bytes((name, "NEW_BYTES"), plan, new)
        for accessor in accessors(plan, self._refusals):
            with self._refusals:
                yield f"\n{block_comment(field_summary(accessor.leaf.name, accessor.field))}"
                yield from self._field_constants(name, accessor)
                yield from self._field_functions(name, accessor)
        if plan.has_checksums:
            with self._refusals:
                yield f"\n{block_comment(f'The checksums of {name}')}"
                function_name = partial(self._function_name, name)
                yield from checksums.functions(checksum_fields(plan), function_name)

    def _field_constants(self, layout: str, accessor: Accessor) -> Iterator[str]:
        key, field = (layout, *accessor.path), accessor.field
        yield self._define((*key, "WIDTH"), str(accessor.width))
        if (shift := constants.shift_of(accessor.leaf)) is not None:
            yield self._define((*key, "SHIFT"), str(shift))
            if shift + accessor.width <= 64:
                yield self._define((*key, "MASK"), text.hexadecimal(ones(accessor.width) << shift))
        if field.site.count is not None:
            yield self._define((*key, "COUNT"), text.literal(field.site.count))
        for name, factor in constants.factors(field):
            is_integer = isinstance(factor, int)
            yield self._define((*key, name), text.literal(factor), is_integer=is_integer)
        if coefficients := constants.coefficients(field):
            initialiser = text.initialiser(map(repr, coefficients))
            yield self._define((*key, "POLYNOMIAL"), initialiser, is_integer=False)
        for label, number in field.conversion.labels.items():
            yield self._define((*key, LABEL, label), text.literal(number))
        if field.missing and accessor.width > LIMB_BITS:
            limbs = Functions(accessor).limbs_initialiser(field.missing.least)
            yield self._define((*key, "MISSING"), limbs, is_integer=False)
        elif field.missing:
            yield self._define((*key, "MISSING"), text.literal(field.missing.least))

    def _field_functions(self, layout: str, accessor: Accessor) -> Iterator[str]:
        functions = Functions(accessor)

        def name(verb: str) -> str:
            return self._function_name(layout, verb, accessor.path)

        yield functions.getter(name("get"))
        yield functions.setter(name("set"))
        if accessor.leaf.plan.shape.width <= _WIDEST_BY_VALUE:
            yield functions.of_value(name("of"))
            yield functions.with_value(name("with"))
        if accessor.field.missing:
            yield functions.is_missing(name("is_missing"), accessor.field.missing)

    def _addresses(self, compiled: Compiled) -> Iterator[str]:
        yield f"\n{block_comment(constants.addresses_text(compiled))}"
        for entry in compiled.schema.map:
            for name, number in constants.entry_constants(entry):
                value = text.hexadecimal(number) if number < 2**64 else None
                yield self._define((entry.name, name), value)
