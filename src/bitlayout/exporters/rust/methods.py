"""The getter and setter of one field, in Rust."""

import re
from collections.abc import Iterator
from functools import cached_property

from bitlayout.compiler.access import behaviour_of
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.exporters.accessors.fields import BYTE_INDEX, Accessor, Inexpressible
from bitlayout.exporters.accessors.walks import LIMB_BITS, Move, Walk, limbs_of
from bitlayout.exporters.identifiers import Namer
from bitlayout.exporters.rust import text
from bitlayout.exporters.source_text import braced, call, shifted
from bitlayout.numeric import IntType, round_up_div, round_up_pow2

# Clippy expects other signatures of these names, which are the layout's and not ours to change.
_CONVENTIONAL = re.compile(r"_?((from|into|to).+|len_?)", re.IGNORECASE)
_UNCONVENTIONAL = "#[allow(clippy::wrong_self_convention, clippy::len_without_is_empty)]"


def raw_bits(walk: Walk[Move], word: str = "u64") -> list[str]:
    """Statements that gather one element in `raw`."""

    def read(move: Move, start: str) -> str:
        bits = text.moved("read", move, start)
        return shifted(bits if word == "u64" else f"{word}::from({bits})", "<<", move.to)

    if len(walk.cases) == len(walk.cases[0]) == 1:
        return walk.lines(lambda move, start: f"let raw = {read(move, start)};", text.switch)
    reads = walk.lines(lambda move, start: f"raw |= {read(move, start)};", text.switch)
    return [f"let mut raw: {word} = 0;", *reads]


def index_assertions(field: Accessor) -> list[str]:
    """For a private method, whose callers have tested the indices."""
    return [f"debug_assert!({index} < {count});" for index, count in field.counted_indices]


def methods_of(accessor: Accessor, name: Namer, is_register: bool = False) -> "Methods":
    if accessor.length:
        return _ByteMethods(accessor, name, is_register)
    if accessor.width > text.WIDEST_INTEGER:
        return _LimbMethods(accessor, name, is_register)
    return Methods(accessor, name, is_register)


def _is_flag(accessor: Accessor) -> bool:
    """One bit that is nothing but 0 or 1, as most of a chip's fields are."""
    schema = accessor.field.schema
    others = schema.scale, schema.offset, schema.polynomial, schema.missing, schema.checksum
    return accessor.width == 1 and schema.type == "uint" and not (accessor.code or any(others))


class Methods:
    """For a field that one of Rust's integers holds. `type` is that of its stored number."""

    def __init__(self, accessor: Accessor, name: Namer, is_register: bool = False) -> None:
        self._accessor, self._name, self._width = accessor, name, accessor.width
        self._word, self._codes = "u64", "bits::narrow"
        if accessor.width > LIMB_BITS:
            self._word, self._codes = "u128", "bits::wide"
        self._indices = [f"{index}: usize" for index in accessor.indices]
        self._is_bool = accessor.is_bool or _is_flag(accessor)
        self._writable = accessor.field.writable if is_register else None
        is_read_only = is_register and not behaviour_of(*accessor.leaf.chain).is_writable
        # `seal` calls a checksum's.
        self.has_setter = not is_read_only or accessor.field.schema.checksum is not None

    @property
    def type(self) -> str:
        return text.integer_type(self._width, self._accessor.signed)

    @property
    def is_optional(self) -> bool:
        leaf = self._accessor.leaf
        return bool(leaf.dims) or leaf.is_nullable

    def literal(self, stored: int) -> str:
        return text.literal(stored)

    def typed_label(self, stored: int) -> str:
        if self._is_bool:
            return f"bool = {str(bool(stored)).lower()}"
        return f"{self.type} = {self.literal(stored)}"

    def macro_arguments(self) -> str | None:
        """What `bl_field!` takes, if the field is unsigned bits of one word with no rule."""
        accessor, field = self._accessor, self._accessor.field
        is_coded = accessor.signed or accessor.code or accessor.length or self._word != "u64"
        if is_coded or self.is_optional or field.bounds or field.const or self._writable:
            return None
        (move, *others), *_ = accessor.in_memory.cases
        verbs = ("get", "set") if self.has_setter else ("get",)
        names = ", ".join(self._name(verb, accessor.path) for verb in verbs)
        if self._is_bool:
            return f"{names}: bool; {move.start}, {move.shift}" if self._width == 1 else None
        if others or not self.can_fail:
            return None
        word = f"{move.size}, {str(move.big).lower()}"
        return f"{names}: {self.type}; {word}, {move.start}, {move.shift}, {move.width}"

    def among(self, number: str, numbers: NumberSet) -> str:
        return text.matches(number, numbers)

    def getter(self) -> list[str]:
        accessor = self._accessor
        statements, value = self._read()
        result = "bool" if self._is_bool else self.type
        if missing := accessor.field.missing:
            if value != "value":
                statements.append(f"let value = {value};")
            statements += braced(f"if {self.among('value', missing)}", ["return None;"])
            value = "value"
        if self._is_bool:
            value = f"{'value' if missing else 'raw'} != 0"
        if self.is_optional:
            result, value = f"Option<{result}>", f"Some({value})"
        if refusals := [test for test, _ in self._absences()]:
            statements = [*braced(f"if {' || '.join(refusals)}", ["return None;"]), *statements]
        head = call(f"pub fn {self._name('get', accessor.path)}", "&self", *self._indices)
        lines = braced(f"{head} -> {result}", _ending_in(value, statements))
        if _CONVENTIONAL.fullmatch("_".join(accessor.path)):
            lines.insert(0, _UNCONVENTIONAL)
        return lines

    def selector(self) -> list[str]:
        """A private getter of the stored number, whatever else the record holds."""
        statements, value = self._read()
        statements = [*index_assertions(self._accessor), *statements]
        head = call(f"fn {self._name('select', self._accessor.path)}", "&self", *self._indices)
        return braced(f"{head} -> {self.type}", _ending_in(value, statements))

    def setter(self) -> list[str]:
        name, (parameter, _) = self._name("set", self._accessor.path), self._parameter()
        head = call(f"pub fn {name}", "&mut self", *self._indices, f"value: {parameter}")
        body = [*self._before_writing, *self._write()]
        if self.can_fail:
            return braced(f"{head} -> Result<(), Error>", [*body, "Ok(())"])
        return braced(head, body)

    @property
    def can_fail(self) -> bool:
        """Whether the setter can."""
        return any("Error::" in line for line in self._before_writing)

    @cached_property
    def _before_writing(self) -> list[str]:
        lines = [line for test, error in self._absences() for line in _refusal(test, error)]
        lines += self._parameter()[1]
        for test in (*self._misfits(), *self._const_tests()):
            lines += _refusal(test, "Value")
        return lines

    def _absences(self) -> Iterator[tuple[str, str]]:
        """Tests for an element that the record does not have, and the error for each."""
        if tests := self._accessor.index_tests():
            yield " || ".join(tests), "Index"
        for selector, indices, numbers in self._accessor.conditions():
            number = call(f"self.{self._name('select', selector.path)}", *indices)
            yield f"!{methods_of(selector, self._name).among(number, numbers)}", "Absent"

    def _read(self) -> tuple[list[str], str]:
        """Statements, and an expression of what they found."""
        accessor = self._accessor
        value, found = "raw", self._word
        if accessor.code:
            value = call(f"{self._codes}::from_{accessor.code}", value, self._width)
        if accessor.signed:
            value, found = call(f"{self._codes}::signed", value, self._width), f"i{found[1:]}"
        return raw_bits(accessor.in_memory, self._word), text.cast(value, found, self.type)

    def _parameter(self) -> tuple[str, list[str]]:
        """The type that the setter takes, and statements that make `value` the stored number."""
        missing, is_bool = self._accessor.field.missing, self._is_bool
        if missing:
            statements = [f"let value = value.map({self.type}::from);"] if is_bool else []
            is_missing = f"value.is_some_and(|value| {self.among('value', missing)})"
            statements += _refusal(is_missing, "Value")
            statements.append(f"let value = value.unwrap_or({self.literal(missing.least)});")
            return f"Option<{'bool' if is_bool else self.type}>", statements
        if is_bool:
            return "bool", [f"let value = {self.type}::from(value);"]
        return self.type, []

    def _misfits(self) -> Iterator[str]:
        accessor = self._accessor
        whole = IntType(max(8, round_up_pow2(self._width)), accessor.signed)
        possible = (
            NumberSet.between(0, 1) if self._is_bool else NumberSet.between(whole.min, whole.max)
        )
        allowed = accessor.within_bounds()
        if self._writable is not None:
            allowed &= self._writable
        if possible & allowed != possible:
            yield f"!{self.among('value', allowed)}"

    def _const_tests(self) -> Iterator[str]:
        conversion = self._accessor.field.conversion
        consts = [self.literal(conversion.stored(raw)) for raw in self._accessor.const_raws()]
        if len(consts) == 1:
            yield f"value != {consts[0]}"
        elif consts:
            yield f"value != [{', '.join(consts)}][{self._accessor.indices[-1]}]"

    def _write(self) -> list[str]:
        raw = text.cast("value", self.type, self._word)
        if code := self._accessor.code:
            raw = call(f"{self._codes}::to_{code}", raw, self._width)
        return [f"let raw = {raw};", *self._accessor.in_memory.lines(self._written, text.switch)]

    def _written(self, move: Move, start: str) -> str:
        bits = shifted("raw", ">>", move.to)
        if self._word != "u64" and not self._accessor.length:
            bits = f"({bits}) as u64" if move.to else "raw as u64"
        return text.moved("write", move, start, bits) + ";"


class _LimbMethods(Methods):
    """For a number of more than 128 bits: 64-bit limbs, the low one first."""

    def __init__(self, accessor: Accessor, name: Namer, is_register: bool) -> None:
        super().__init__(accessor, name, is_register)
        if accessor.is_bool:
            raise Inexpressible(accessor.leaf, "is a bool of more than 128 bits; make it a uint")
        self._count = round_up_div(self._width, LIMB_BITS)

    @property
    def type(self) -> str:
        return f"[u64; {self._count}]"

    def literal(self, stored: int) -> str:
        return text.array(limbs_of(stored, self._count))

    def among(self, number: str, numbers: NumberSet) -> str:
        ends = (f"[{self.literal(low)}, {self.literal(high)}]" for low, high in numbers.intervals)
        signed = str(self._accessor.signed).lower()
        return call("bits::limbs::among", number, signed, f"&[{', '.join(ends)}]")

    def _read(self) -> tuple[list[str], str]:
        def read(move: Move, start: str) -> str:
            limb, to = divmod(move.to, LIMB_BITS)
            return f"value[{limb}] |= {shifted(text.moved('read', move, start), '<<', to)};"

        statements = [f"let mut value = [0; {self._count}];"]
        statements += self._accessor.in_memory.lines(read, text.switch)
        if code := self._accessor.code:
            statements.append(f"bits::limbs::from_{code}(&mut value, {self._width});")
        top, top_bits = f"value[{self._count - 1}]", self._width % LIMB_BITS
        if self._accessor.signed and top_bits:
            statements.append(f"{top} = bits::narrow::signed({top}, {top_bits}) as u64;")
        return statements, "value"

    def _misfits(self) -> Iterator[str]:
        yield f"!{self.among('value', self._accessor.within_bounds())}"

    def _write(self) -> list[str]:
        def write(move: Move, start: str) -> str:
            limb, to = divmod(move.to, LIMB_BITS)
            return text.moved("write", move, start, shifted(f"value[{limb}]", ">>", to)) + ";"

        writes = self._accessor.in_memory.lines(write, text.switch)
        if code := self._accessor.code:
            encode = f"bits::limbs::to_{code}(&mut value, {self._width});"
            return ["let mut value = value;", encode, *writes]
        return writes


class _ByteMethods(Methods):
    """For bytes, and for text, which reads padded with NULs."""

    @property
    def type(self) -> str:
        return f"[u8; {self._accessor.length}]"

    def literal(self, stored: int) -> str:
        return text.array(self._accessor.order.to_bytes(stored, self._accessor.length))

    def _read(self) -> tuple[list[str], str]:
        accessor = self._accessor
        each = [*raw_bits(accessor.in_memory), "*byte = raw as u8;"]
        statements = [f"let mut value = [0; {accessor.length}];", *self._each("iter_mut", each)]
        if accessor.filler is not None:
            length = f"let length = bits::{accessor.padding}_length(&value);"
            statements += [length, "value[length..].fill(0);"]
        return statements, "value"

    def _parameter(self) -> tuple[str, list[str]]:
        accessor = self._accessor
        if accessor.padding is None:
            return self.type, []
        padded = call(f"bits::padded::<{accessor.length}>", "value", accessor.filler or 0)
        return "&[u8]", [f"let value = {padded}.ok_or(Error::Value)?;"]

    def _misfits(self) -> Iterator[str]:
        if self._accessor.padding == "nul_terminated":
            yield "bits::nul_terminated_length(&value) != bits::nul_padded_length(&value)"

    def _write(self) -> list[str]:
        writes = self._accessor.in_memory.lines(self._written, text.switch)
        return self._each("iter", ["let raw = u64::from(*byte);", *writes])

    def _each(self, iterator: str, body: list[str]) -> list[str]:
        if self._accessor.length == 1:
            return braced(f"for byte in value.{iterator}()", body)
        return braced(f"for ({BYTE_INDEX}, byte) in value.{iterator}().enumerate()", body)


def _refusal(test: str, error: str) -> list[str]:
    return braced(f"if {test}", [f"return Err(Error::{error});"])


def _ending_in(value: str, statements: list[str]) -> list[str]:
    """A block's lines. Clippy wants no variable that is only declared to be the result."""
    declaration = f"let {value} = "
    if statements[-1].startswith(declaration):
        return [*statements[:-1], statements[-1].removeprefix(declaration).removesuffix(";")]
    return [*statements, value]
