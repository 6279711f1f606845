"""One register in SystemRDL."""

import re
from collections.abc import Iterator

from bitlayout.compiler.patterns import ones
from bitlayout.compiler.site import runs_of
from bitlayout.exporters.maps.registers import Field, Register
from bitlayout.exporters.maps.unsaid import Unsaid
from bitlayout.wording import printable

# User-defined properties, by name. `is_signed` is PeakRDL's.
PROPERTIES = {
    name: f"property {name} {{ type = boolean; component = field; default = true; }};"
    for name in ("is_signed", "is_reserved")
}
_KEYWORDS = frozenset(
    """abstract accesstype addressingtype addrmap alias all alternate bit boolean bothedge byte
    compact component componentwidth constraint default encode enum external false field fullalign
    hw inside int internal level longint mem na negedge nonsticky number onreadtype onwritetype
    posedge precedencetype property r rclr real ref reg regalign regfile rset ruser rw rw1 shortint
    shortreal signal signed string struct sw this true type unsigned w w1 wclr with within woclr
    woset wot wr wset wuser wzc wzs wzt""".split()  # noqa: SIM905 (easier to read than a list)
)
_ON_WRITE = {
    "w1c": "woclr",
    "w1s": "woset",
    "w1t": "wot",
    "w0c": "wzc",
    "w0s": "wzs",
    "w0t": "wzt",
    "wc": "wclr",
    "ws": "wset",
    "unknown": "wuser",
}
_ON_READ = {"rc": "rclr", "rs": "rset", "unknown": "ruser"}
_LONGINT_BITS = 64


def escaped(identifier: str) -> str:
    return f"\\{identifier}" if identifier in _KEYWORDS else identifier


def description(text: str | None) -> Iterator[str]:
    """Text that stays text: no markup, and no Perl or include for the preprocessor."""
    if line := printable(text or ""):
        line = re.sub(r"\[(?=[a-z/*])", "[lb]", line)
        line = re.sub(r"<(?=%)|`(?=include)", r"\g<0>[b][/b]", line)
        line = line.replace("\\", "\\\\").replace('"', '\\"')
        yield f'desc = "{line}";'


def number(value: int) -> str:
    return f"{value.bit_length()}'h{value:x}" if value >> _LONGINT_BITS else hex(value)


def indented(lines: Iterator[str] | list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def regwidth(register: Register) -> int:
    return max(8, 1 << (register.width - 1).bit_length())


def is_external(register: Register) -> bool:
    """An effect that only the user's own logic knows makes the whole register the user's."""
    return any("unknown" in (f.behaviour.on_read, f.behaviour.on_write) for f in register.fields)


class RegisterWriter:
    """`properties` gathers the names of the user-defined ones that were used."""

    def __init__(self, unsaid: Unsaid) -> None:
        self._unsaid = unsaid
        self.properties: set[str] = set()

    def body(self, register: Register, path: str) -> Iterator[str]:
        yield from description(register.description)
        yield f"regwidth = {regwidth(register)};"
        if regwidth(register) != register.width:
            self._unsaid.add("a width that is no power of two; it is rounded up", path)
        if register.access_width:
            yield f"accesswidth = {register.access_width};"
        fields = self._without_overlaps(register, path)
        names = self._unsaid.identifiers((field.name for field in fields), path)
        for field, name in zip(fields, names, strict=True):
            lines = self._field(field, name, f"{path}.{field.name}")
            yield from _instance(list(lines), name, field.low, field.width, register)
        # A register has no reset but its fields', so undeclared ones need a field to hold them.
        undeclared = register.reset
        for field in fields:
            undeclared &= ~field.mask
        for low, width in runs_of(undeclared, register.width):
            self.properties.add("is_reserved")
            name = f"reserved_{low}"
            while name in names:
                name += "_"
            yield from _instance(
                ["sw = r;", "hw = na;", "is_reserved;"], name, low, width, register
            )

    def _without_overlaps(self, register: Register, path: str) -> list[Field]:
        kept = []
        read = written = 0
        for field in register.fields:
            is_readable, is_writable = field.behaviour[:2]
            if field.mask & (read * is_readable | written * is_writable):
                what = "fields that share bits; these are left out"
                self._unsaid.add(what, f"{path}.{field.name}")
                continue
            kept.append(field)
            read, written = read | field.mask * is_readable, written | field.mask * is_writable
        return kept

    def _field(self, field: Field, name: str, path: str) -> Iterator[str]:
        yield from description(field.description)
        is_readable, is_writable, on_write, on_read, _ = field.behaviour
        yield f"sw = {'r' * is_readable + 'w' * is_writable or 'r'};"
        yield from _hardware(field)
        if on_write and is_writable:
            yield f"onwrite = {_ON_WRITE[on_write]};"
        if on_read and is_readable:
            yield f"onread = {_ON_READ[on_read]};"
        if (on_write and not is_writable) or (on_read and not is_readable):
            self._unsaid.add("an effect of an access that the field does not allow", path)
        if field.writable:
            self._unsaid.add("write_constraint", path)
        if field.write_labels is not None:
            self._unsaid.add("write_enum", path)
        if field.is_signed and field.labels:  # PeakRDL takes only one of the two.
            self._unsaid.add("the sign of a field with labels", path)
        elif field.is_signed:
            self.properties.add("is_signed")
            yield "is_signed;"
        if field.labels:
            yield f"enum {name}_e {{"
            names = self._unsaid.identifiers((label.name for label in field.labels), path)
            for label, own in zip(field.labels, names, strict=True):
                text = "".join(f" {{ {line} }}" for line in description(label.description))
                yield f"    {escaped(own)} = {number(label.bits)}{text};"
            yield "};"
            yield f"encode = {name}_e;"


def _hardware(field: Field) -> list[str]:
    """A layout does not say what the hardware does, so this is the usual for each access."""
    behaviour = field.behaviour
    if not behaviour.is_readable:
        return ["hw = r;"]
    if not (behaviour.on_read or behaviour.on_write):
        return ["hw = r;" if behaviour.is_writable else "hw = w;"]
    if field.width == 1 and {behaviour.on_read, behaviour.on_write} & {"rc", "w1c", "w0c", "wc"}:
        return ["hw = r;", "hwset;"]
    return ["hw = rw;", "we;"]


def _instance(lines: list[str], name: str, low: int, width: int, register: Register) -> list[str]:
    reset = ""
    if register.reset_mask >> low & ones(width):
        reset = f" = {number(register.reset >> low & ones(width))}"
    return ["field {", *indented(lines), f"}} {escaped(name)}[{low + width - 1}:{low}]{reset};"]
