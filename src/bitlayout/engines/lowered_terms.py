"""Describes an expression to the native engine, in the terms of `native/expressions/terms.h`."""

from functools import cache
from typing import Any, NamedTuple, assert_never, get_args

from bitlayout.compiler.expressions.terms import (
    Among,
    Asked,
    Binary,
    Conditional,
    Constant,
    Logical,
    Measure,
    Reading,
    Selected,
    Term,
    Unary,
    operands,
)
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.tree import Span

# These are in the order of the enums in terms.h.
_OPERATORS = (
    "in python", "constant", "reading", "index", "position", "remaining",
    "negate", "~", "not", "abs", "popcount", "selected",
    "+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^", "min", "max",
    "==", "!=", "<", "<=", ">", ">=", "and", "or", "conditional", "among", "between",
)  # fmt: skip
_INTEGER, _FLOAT, _BYTES, _TEXT = 0, 2, 3, 4
_STARTS = {"root": -1, "item": -2}
_INTEGERS = NumberSet.between(-(1 << 64), ones(64))
_ASCII = range(128)
MOST_KEYS = 16


class LoweredTerm(NamedTuple):
    operator: int
    operands: tuple["LoweredTerm", ...]
    details: Any


def _term(operator: str, *parts: LoweredTerm, details: Any = None) -> LoweredTerm:
    return LoweredTerm(_OPERATORS.index(operator), parts, details)


IN_PYTHON = _term("in python")


def lowered_term(term: Term) -> LoweredTerm:
    parts = [lowered_term(operand) for operand in operands(term)]
    match term:
        case Constant():
            return lowered_constant(term.value)
        case Reading():
            return _reading(term, parts)
        case Asked():
            return _term(term.query)
        case Unary():
            return _term("negate" if term.operator == "-" else term.operator, *parts)
        case Binary() | Logical():
            return _term(term.operator, *parts)
        case Conditional():
            return _term("conditional", *parts)
        case Among():
            return _among(parts[0], term.constants)
        case Selected():
            test = _among(parts[0], term.members)
            if term.negated:
                return _term("selected", _term("not", test))
            return _term("selected", test, details=_only_raw(term))
        case _:
            assert_never(term)


def lowered_constant(value: int | float | str | bytes) -> LoweredTerm:
    details: tuple[int, Any]
    if isinstance(value, int):
        if value not in _INTEGERS:
            return IN_PYTHON
        details = _INTEGER, (value & ones(64), value < 0)
    elif isinstance(value, str):
        try:
            details = _TEXT, value.encode()
        except UnicodeError:
            return IN_PYTHON
    else:
        details = _FLOAT if isinstance(value, float) else _BYTES, value
    return _term("constant", details=details)


def _among(operand: LoweredTerm, members: NumberSet | tuple[Any, ...]) -> LoweredTerm:
    if isinstance(members, NumberSet):
        ends = (end for interval in (members & _INTEGERS).intervals for end in interval)
        return _term("between", operand, *map(lowered_constant, ends))
    constants = [lowered_constant(member) for member in members]
    return IN_PYTHON if IN_PYTHON in constants else _term("among", operand, *constants)


def _only_raw(term: Selected) -> int | None:
    """The raw bits of the selector, if just one value of it is selected."""
    reading, members = term.selector, term.members
    conversions = [leaf.conversion for leaf in reading.leaves if isinstance(leaf, FieldPlan)]
    if not conversions or operands(reading) or any(one != conversions[0] for one in conversions):
        return None
    conversion = conversions[0]
    if isinstance(members, NumberSet):
        if reading.measure != "stored":
            return None
        members &= NumberSet.between(0, 1) if conversion.value_type is bool else conversion.storable
        is_single = members and members.least == members.most
        raw = conversion.encoding.raw(members.least) if is_single else None
    else:
        try:
            raw = conversion.encode(members[0]) if len(members) == 1 else None
        except ValueError:
            return None
    return raw if raw is not None and raw <= ones(64) else None


def _reading(reading: Reading, indices: list[LoweredTerm]) -> LoweredTerm:
    # C compares text as its bytes, and measures that of a fixed field byte by byte.
    charsets = {
        leaf.schema.charset
        for leaf in reading.leaves
        if isinstance(leaf, FieldPlan) or (isinstance(leaf, Span) and reading.measure != "len")
    }
    if len(reading.path) > MOST_KEYS or not all(map(extends_ascii, charsets)):
        return IN_PYTHON
    start = reading.start if isinstance(reading.start, int) else _STARTS[reading.start]
    path = tuple(step if isinstance(step, str) else 0 for step in reading.path)
    details = start, get_args(Measure).index(reading.measure), path
    return _term("reading", *indices, details=details)


@cache
def extends_ascii(charset: str | None) -> bool:
    """Whether bytes that are all ASCII mean in it what they do in UTF-8, both ways."""
    if charset is None:
        return True
    # In these, a run of letters may be an escape.
    if "escape" in charset.lower() or charset.lower() in ("idna", "punycode"):
        return False
    try:
        return all(
            bytes([byte]).decode(charset) == chr(byte)
            and chr(byte).encode(charset) == bytes([byte])
            for byte in _ASCII
        )
    except UnicodeError:
        return False
