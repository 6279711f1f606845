"""IP-XACT's numbers, which since 2014 may be SystemVerilog expressions of parameters."""

import operator
import re
from collections import deque
from collections.abc import Callable

from bitlayout.schema import limits
from bitlayout.schema.literals import parse_integer
from bitlayout.wording import shown

_TOKEN = re.compile(r"(?:\d+\s*)?'[hdob]\s*[\da-f_]+|[$#]?\w+|\*\*|<<|>>|[<>=!]=|&&|\|\||\S", re.I)
_SCALED = re.compile(r"(?:(?:0x|#)([\da-f_]+)|([\d_]+))([kmgt]?)", re.IGNORECASE | re.ASCII)
_MULTIPLES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_TRUTHS = {"true": 1, "false": 0}
_LONGEST = 1000
_LARGEST_POWER_BITS = 128


def _natural(number: int) -> int:
    """What a negative number does in most operations depends on widths that we don't track."""
    if number < 0:
        raise ValueError(number)
    return number


def _power(base: int, exponent: int) -> int:
    if _natural(exponent) * (base.bit_length() - 1) > _LARGEST_POWER_BITS:
        raise ValueError(exponent)
    return int(base**exponent)


# SystemVerilog's operators, the loosest first. All of them bind from the left.
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": lambda number, places: number * _power(2, places), ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.floordiv, "%": operator.mod},
    {"**": _power},
)
_LEVEL_OF = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "$clog2": lambda number: max(_natural(number) - 1, 0).bit_length(),
    "$pow": _power,
}


class Expressions:
    """Whole numbers, with arithmetic, comparisons, `?:`, `$clog2` and `$pow`. Nothing is run."""

    def __init__(self, parameters: dict[str, str], *, has_octal: bool) -> None:
        """`parameters` has each one's expression, by its id. Until 2009, `010` may be eight."""
        self._parameters, self._has_octal = parameters, has_octal
        self._values: dict[str, int | None] = {}

    def value(self, text: str) -> int:
        """Raises `ValueError` for any other expression, and for a result below 0."""
        number = self._evaluated(text)
        if number is None or number < 0:
            raise ValueError(f"{shown(text)} is no number, and no simple arithmetic")
        return number

    def _evaluated(self, text: str) -> int | None:
        if len(text) > _LONGEST:
            return None
        tokens = deque([*_TOKEN.findall(text), ""])
        try:
            number = self._choice(tokens)
            _expect(tokens, "")
        except (ValueError, TypeError, IndexError, ZeroDivisionError, RecursionError):
            return None
        return number

    def _choice(self, tokens: deque[str]) -> int:
        number = self._operation(tokens, 0)
        if tokens[0] != "?":
            return number
        tokens.popleft()
        if_true = self._choice(tokens)
        _expect(tokens, ":")
        if_false = self._choice(tokens)
        return if_true if number else if_false

    def _operation(self, tokens: deque[str], loosest: int) -> int:
        left = self._operand(tokens)
        while (level := _LEVEL_OF.get(tokens[0], -1)) >= loosest:
            sign = tokens.popleft()
            right = self._operation(tokens, level + 1)
            if sign not in ("+", "-", "*"):
                _natural(min(left, right))
            left = int(_LEVELS[level][sign](left, right))
            if left.bit_length() > limits.INTEGER_BITS:
                raise ValueError(sign)
        return left

    def _operand(self, tokens: deque[str]) -> int:
        token = tokens.popleft()
        if token in ("+", "-", "!"):
            number = self._operand(tokens)
            return {"+": number, "-": -number, "!": int(not number)}[token]
        if token == "(":
            number = self._choice(tokens)
            _expect(tokens, ")")
            return number
        if token in _FUNCTIONS:
            _expect(tokens, "(")
            arguments = [self._choice(tokens)]
            while tokens[0] == ",":
                tokens.popleft()
                arguments.append(self._choice(tokens))
            _expect(tokens, ")")
            return _FUNCTIONS[token](*arguments)
        return self._parameter(token) if token in self._parameters else self._literal(token)

    def _literal(self, token: str) -> int:
        if token.lower() in _TRUTHS:
            return _TRUTHS[token.lower()]
        if not (scaled := _SCALED.fullmatch(token)):
            return parse_integer(token)
        hexadecimal, decimal, multiple = scaled.groups("")
        number = int((hexadecimal or decimal).replace("_", ""), 16 if hexadecimal else 10)
        if self._has_octal and decimal.startswith("0") and number > 7:
            raise ValueError(token)
        return number * _MULTIPLES[multiple.lower()]

    def _parameter(self, name: str) -> int:
        if name not in self._values:
            self._values[name] = None  # So that a cycle ends.
            self._values[name] = self._evaluated(self._parameters[name])
        if (value := self._values[name]) is None:
            raise ValueError(name)
        return value


def _expect(tokens: deque[str], token: str) -> None:
    if tokens.popleft() != token:
        raise ValueError(token)
