"""Scales, offsets and formulas, as tables spell them. What can't be read raises `ValueError`."""

import ast
import re
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from bitlayout.importers.imported import Keys
from bitlayout.wording import shown

# The constant first.
Coefficients = list[Fraction]

_DECIMAL = r"(?:\d{1,40}(?:[.,]\d{1,40})?|\.\d{1,40})(?:e[+-]?\d{1,3})?"
_QUANTITY = re.compile(
    rf"""(?P<sign>[+-]?)\s*
    (?: (?P<base>2|10)\s*(?:\^|\*\*)\s*\(?(?P<power>[+-]?\d\d?)\)?
      | (?P<top>{_DECIMAL})(?:\s*/\s*(?P<bottom>{_DECIMAL}))? )
    \s*(?P<unit>(?:[^\W\d_]|[°%])\S*?)??
    (?:\s*(?:/|per\ )\s*(?:bit|lsb|count|digit|step))?""",
    re.IGNORECASE | re.VERBOSE,
)
# `12 bits` is no scale, `256 LSB/g` is the inverse of one, and `10k` and `0x10` only seem units.
_NO_UNIT = re.compile(r"(?:bits?|lsbs?|counts?|digits?)\b.*|x.*|k|[ef]\W.*", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_STORED_NUMBER = re.compile(r"x|n|dn|raw|raw_?value|value|val|counts?|code", re.IGNORECASE)
_IMPLIED_PRODUCT = re.compile(r"(?<=[\d)])\s*(?=x\b|\()")
_LONGEST_FORMULA = 1000
_MOST_COEFFICIENTS = 17
_MOST_BITS = 8192


class Quantity(NamedTuple):
    number: Fraction
    unit: str | None


def quantity(text: str, *, has_decimal_comma: bool) -> Quantity:
    """As in `-40`, `0,5`, `1/16`, `2^-7` or `0.125 rpm/bit`."""
    match = _QUANTITY.fullmatch(re.sub("[\u2212\u2013]", "-", text.removeprefix("'")))
    if not match or _NO_UNIT.fullmatch(match["unit"] or ""):
        raise ValueError(f"{shown(text)} is not a number such as 0.5, 1/16 or -40")
    if match["base"]:
        number = Fraction(match["base"]) ** int(match["power"])
    else:
        top, bottom = (
            _decimal(one or "1", has_decimal_comma) for one in match.group("top", "bottom")
        )
        if not bottom:
            raise ValueError(f"{shown(text)} divides by zero")
        number = top / bottom
    return Quantity(-number if match["sign"] == "-" else number, match["unit"])


def _decimal(text: str, has_decimal_comma: bool) -> Fraction:
    grouped = _MAYBE_THOUSANDS.fullmatch(text)
    if grouped and grouped[1] == ("." if has_decimal_comma else ","):
        raise ValueError(f"{shown(text)} may have a decimal mark or a mark of thousands")
    return Fraction(text.replace(",", "."))


def formula(text: str) -> Coefficients:
    """A polynomial in the stored number, as in `(x - 400) / 10` or `y = 0.5x^2 + 3`."""
    source = re.sub(r"^\s*\w+\s*=", "", text.lower()).replace("\u2212", "-").replace("^", "**")
    source = re.sub(r"(?<=[\d.]) (?=x\b)", "*", re.sub("[\u00d7\u00b7]", "*", source))
    try:
        if len(source) > _LONGEST_FORMULA:
            raise ValueError
        coefficients = _evaluated(
            ast.parse(_IMPLIED_PRODUCT.sub("*", source).strip(), mode="eval").body
        )
    except (ValueError, SyntaxError, ZeroDivisionError, RecursionError, MemoryError):
        coefficients = []
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    if len(coefficients) < 2:
        raise ValueError(f"{shown(text)} is not a polynomial in x, such as 0.5*x - 40")
    return coefficients


def _evaluated(node: ast.expr) -> Coefficients:
    match node:
        case ast.Constant(int() | float() as number):
            return [Fraction(str(number))]
        case ast.Name(name) if _STORED_NUMBER.fullmatch(name):
            return [Fraction(0), Fraction(1)]
        case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
            return _product(
                _evaluated(operand), [Fraction(-1 if isinstance(sign, ast.USub) else 1)]
            )
        case ast.BinOp(left, operator, right):
            return _combined(_evaluated(left), operator, _evaluated(right))
    raise ValueError


def _combined(left: Coefficients, operator: ast.operator, right: Coefficients) -> Coefficients:
    match operator, right:
        case ast.Add(), _:
            return [a + b for a, b in zip_longest(left, right, fillvalue=Fraction(0))]
        case ast.Sub(), _:
            return [a - b for a, b in zip_longest(left, right, fillvalue=Fraction(0))]
        case ast.Mult(), _:
            return _product(left, right)
        case ast.Div(), [divisor]:
            return _product(left, [1 / divisor])
        case ast.Pow(), [power] if power.denominator == 1 and abs(power) <= 64:
            result = [Fraction(1)]
            for _ in range(abs(int(power))):
                result = _product(result, left)
            return result if power >= 0 else _combined([Fraction(1)], ast.Div(), result)
    raise ValueError


def _product(left: Coefficients, right: Coefficients) -> Coefficients:
    terms = [Fraction(0)] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            terms[i + j] += a * b
    bits = max((term.numerator * term.denominator).bit_length() for term in terms)
    if len(terms) > _MOST_COEFFICIENTS or bits > _MOST_BITS:
        raise ValueError
    return terms


def calibration_keys(coefficients: Coefficients) -> Keys:
    """Empty if the value is the stored number."""
    if len(coefficients) > 2:
        return {"polynomial": [_float(one) for one in coefficients]}
    offset, scale = map(plain, coefficients)
    if scale == 0:
        raise ValueError("a scale of 0 would make every value the same")
    return ({"scale": scale} if scale != 1 else {}) | ({"offset": offset} if offset else {})


def plain(number: Fraction) -> int | float:
    """A spreadsheet saves one cell as 2 or as 2.0, so either keeps a field an integer."""
    return int(number) if number.denominator == 1 else _float(number)


def _float(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        raise ValueError("a number in it is too large for a float") from None
