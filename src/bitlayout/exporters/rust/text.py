"""Rust's names, types and statements."""

import re

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.exporters.accessors.walks import Move
from bitlayout.exporters.markdown_text import escaped
from bitlayout.exporters.source_text import braced, call
from bitlayout.numeric import round_up_pow2

WIDEST_INTEGER = 128
MAYBE_UNUSED = "#[allow(dead_code)]"
_KEYWORDS = """
    abstract as async await become box break const continue crate do dyn else enum extern false
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self
    static struct super trait true try type typeof unsafe unsized use virtual where while yield
"""
# A record's own methods, and those of standard traits, which a field's method would hide.
_METHODS = """
    new from_bytes to_bytes as_bytes from_bits to_bits seal verify
    as_ref borrow clone clone_from cmp default deref eq fmt hash index into ne to_owned try_into
"""
_RESERVED_METHODS = {*_KEYWORDS.split(), *_METHODS.split()}
RESERVED_TYPES = {
    *("Default", "Err", "Error", "None", "Ok", "Option", "Result", "Self", "Some"),
    *("New", "FromBytes", "FromBits"),  # Clippy wants no type named as its constructor.
}
_WORD = re.compile(r"[A-Z][A-Z0-9]*(?![a-z])|[A-Z]?[a-z0-9]+")


def is_reserved_method(name: str) -> bool:
    return name in _RESERVED_METHODS


def is_reserved_constant(name: str) -> bool:
    return name in ("SIZE", "RESET")


def snake_case(name: str) -> str:
    """`WheelSpeed` and `WHEEL_SPEED` are `wheel_speed`; `TIMxEN` is only lowered."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name).lower().split("_")
    joined = "_".join(filter(None, words))
    return joined if joined[0].isalpha() else f"n_{joined}"


def upper_case(name: str) -> str:
    return snake_case(name).upper()


def camel_case(name: str) -> str:
    """`usart1_cr1` and `USART1_CR1` are `Usart1Cr1`. Numbers stay apart, as in `Gpio1_2`."""
    result = ""
    for word in _WORD.findall(name):
        if word[0].isdigit() and not result:
            result = "N"
        elif word[0].isdigit() and result[-1].isdigit():
            result += "_"
        result += word.capitalize()
    return result


def doc(text: str) -> str:
    return f"/// {escaped(text)}"


def integer_type(width: int, signed: bool = False) -> str:
    return f"{'i' if signed else 'u'}{max(8, round_up_pow2(width))}"


def type_allowances(name: str) -> str:
    return "#[allow(dead_code, clippy::upper_case_acronyms)]" if name.isupper() else MAYBE_UNUSED


def typed_integer(number: int, bits: int, signed: bool) -> str:
    """`type = value`, of the type of `bits`; or as text, if no integer type is so wide."""
    if bits > WIDEST_INTEGER:
        return f'&str = "{number:#x}"'
    return f"{integer_type(bits, signed)} = {literal(number)}"


def literal(number: int) -> str:
    return str(number) if abs(number) < 256 else hex(number)


def array(items: bytes | list[int]) -> str:
    if len(items) > 1 and not any(items):
        return f"[0; {len(items)}]"
    return f"[{', '.join(map(literal, items))}]"


def cast(expression: str, source: str, target: str) -> str:
    return expression if source == target else f"{expression} as {target}"


def matches(expression: str, numbers: NumberSet) -> str:
    patterns = (
        literal(low) if low == high else f"{literal(low)}..={literal(high)}"
        for low, high in numbers.intervals
    )
    return call("matches!", expression, " | ".join(patterns))


def switch(number: str, cases: list[list[str]]) -> list[str]:
    patterns = [*range(len(cases) - 1), "_"]
    arms = (braced(f"{pattern} =>", case) for pattern, case in zip(patterns, cases, strict=True))
    return braced(f"match {number}", (line for arm in arms for line in arm))


def moved(verb: str, move: Move, start: str, *raw: str) -> str:
    """A call of `bits::read`, or with `raw` of `bits::write`."""
    record = "&mut self.bytes" if raw else "&self.bytes"
    function = f"bits::{verb}::<{move.size}, {str(move.big).lower()}>"
    return call(function, record, start, move.shift, move.width, *raw)
