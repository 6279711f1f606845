"""One layout, as a struct that holds a record's bytes, with methods for its fields."""

from collections.abc import Iterator

from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import Plan, Shape
from bitlayout.exporters.accessors import constants
from bitlayout.exporters.accessors.checksums import checksum_fields
from bitlayout.exporters.accessors.fields import (
    Accessor,
    Refusals,
    accessors,
    register_field_summary,
    selectors_of,
)
from bitlayout.exporters.identifiers import Key, Scope, joined
from bitlayout.exporters.rust import checksums, text
from bitlayout.exporters.rust.methods import Methods, methods_of
from bitlayout.exporters.source_text import braced, shifted

# A calibration may happen to be close to pi.
_ANY_FLOAT = "#[allow(clippy::approx_constant)]"
# The lines of one method.
_Item = list[str]


class Struct:
    """If it `is_register`, its setters take only what the hardware may be given."""

    def __init__(self, plan: Plan, refusals: Refusals, *, is_register: bool) -> None:
        self._plan, self._refusals, self._is_register = plan, refusals, is_register
        self._constants = Scope(text.is_reserved_constant, text.upper_case)
        self._methods = Scope(text.is_reserved_method, text.snake_case)

    def source(self, name: str) -> str:
        plan = self._plan
        constant_lines: list[str] = []
        methods = list(_integer_methods(plan.shape))
        fields = accessors(plan, self._refusals)
        for field in fields:
            with self._refusals:
                own = methods_of(field, self._method_name, self._is_register)
                constant_lines += self._field_constants(field, own)
                methods += _field_methods(field, own)
        with self._refusals:
            for selector in selectors_of(fields):
                methods.append(methods_of(selector, self._method_name).selector())
            if plan.has_checksums:
                methods += checksums.methods(checksum_fields(plan), self._method_name)
        new = self._bytes_of(constants.new_record(plan))
        body = [
            f"bl_record!({plan.shape.size}, {self._bytes_of(plan.reset.bits)}, {new});",
            *self._constants.resolved(constant_lines),
            *self._methods.resolved(_spaced(methods)),
        ]
        lines = [
            text.doc(f"Layout {constants.record_summary(plan.name, plan)}"),
            text.type_allowances(name),
            "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]",
            "#[repr(transparent)]",
            *braced(f"pub struct {name}", [f"bytes: [u8; {plan.shape.size}],"]),
            "",
            *braced(f"impl Default for {name}", braced("fn default() -> Self", ["Self::new()"])),
            "",
            text.MAYBE_UNUSED,
            *braced(f"impl {name}", body),
            "",
        ]
        return "\n".join(lines)

    def _method_name(self, verb: str, path: Key) -> str:
        """A getter is named as its field is."""
        wanted = "_".join(path if verb == "get" else (verb, *path))
        return self._methods.name((verb, *path), wanted, yields=verb not in ("get", "set"))

    def _bytes_of(self, bits: int) -> str:
        shape = self._plan.shape
        return text.array(shape.order.to_bytes(bits, shape.size))

    def _field_constants(self, field: Accessor, methods: Methods) -> Iterator[str]:
        for kind, typed_value in _typed_constants(field):
            yield text.doc(f"The {kind[0].lower()} of {field.leaf.name}")
            if typed_value.startswith(("f64", "[f64")):
                yield _ANY_FLOAT
            yield self._constant((*field.path, *kind), typed_value)
        for label, number, description in constants.labels(field.field):
            yield text.doc(description or f"A label of {field.leaf.name}")
            yield self._constant((*field.path, *label), methods.typed_label(number))

    def _constant(self, key: Key, typed_value: str) -> str:
        return f"pub const {self._constants.name(key, joined(key))}: {typed_value};"


def _field_methods(field: Accessor, methods: Methods) -> list[_Item]:
    summary = text.doc(f"Field {register_field_summary(field)}")
    if arguments := methods.macro_arguments():
        return [[f"bl_field! {{ {summary}", f"    {arguments} }}"]]
    setter = (
        [[text.doc(f"Sets {field.leaf.name}"), *methods.setter()]] if methods.has_setter else []
    )
    return [[summary, *methods.getter()], *setter]


def _typed_constants(field: Accessor) -> Iterator[tuple[Key, str]]:
    """The end of each constant's key, and its `type = value`."""
    if count := field.field.site.count:
        yield ("COUNT",), f"usize = {count}"
    for kind, factor in constants.factors(field.field):
        if isinstance(factor, float):
            yield (kind,), f"f64 = {factor!r}"
        else:
            yield (kind,), text.typed_integer(factor, max(64, factor.bit_length() + 1), signed=True)
    if terms := constants.coefficients(field.field):
        yield ("POLYNOMIAL",), f"[f64; {len(terms)}] = {terms!r}"


def _const_fn(comment: str, signature: str, body: list[str]) -> _Item:
    return [f"/// {comment}", *braced(f"pub const fn {signature}", body)]


def _integer_methods(shape: Shape) -> Iterator[_Item]:
    """To and from the record's integer, as a register holds it."""
    if shape.width > text.WIDEST_INTEGER:
        return
    integer = text.integer_type(shape.width)
    size = int(integer[1:]) // 8
    places = [shape.order.address(byte, shape.size) for byte in range(shape.size)]
    if shape.width == 8 * size and places == sorted(places):
        yield [f"bl_little_endian!({integer});"]
        return
    shuffled = [f"bytes[{place}]" for place in places]
    padded = f"(bits << {shape.pad})" if shape.pad else "bits"
    split = f"let bytes = {padded}.to_le_bytes();"
    record = f"Self::from_bytes([{', '.join(shuffled)}])"
    if shape.width == 8 * size:
        signature, body = f"from_bits(bits: {integer}) -> Self", [split, record]
    else:
        signature = f"from_bits(bits: {integer}) -> Result<Self, Error>"
        refusal = braced(f"if bits > {ones(shape.width):#x}", ["return Err(Error::Value);"])
        body = [*refusal, split, f"Ok({record})"]
    yield _const_fn("From the record's integer.", signature, body)

    filled = ", ".join(shuffled + ["0"] * (size - shape.size))
    number = shifted(f"{integer}::from_le_bytes([{filled}])", ">>", shape.pad)
    if shape.width % 8 and not shape.pad:
        number += f" & {ones(shape.width):#x}"
    body = ["let bytes = self.bytes;", number]
    yield _const_fn("The record's integer.", f"to_bits(self) -> {integer}", body)


def _spaced(items: list[_Item]) -> Iterator[str]:
    for item in items:
        yield ""
        yield from item
