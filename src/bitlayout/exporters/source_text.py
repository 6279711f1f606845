"""What the text of C, Rust and SystemVerilog has in common."""

import re
from collections.abc import Callable, Iterable

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.wording import printable


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else line for line in lines]


def braced(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *indented(body), "}"]


def shifted(expression: str, operator: str, count: int) -> str:
    return f"{expression} {operator} {count}" if count else expression


def call(function: str, *arguments: object) -> str:
    return f"{function}({', '.join(map(str, arguments))})"


def block_comment(text: str) -> str:
    """Nothing in the text can end the comment, open another or form a trigraph."""
    return "/* " + re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable(text)) + " */"


def slash_comment(text: str) -> str:
    return f"// {printable(text)}"


def hash_comment(text: str) -> str:
    return f"# {printable(text)}"


def among(
    number: str, numbers: NumberSet, extent: tuple[int, int], literal: Callable[[int], str]
) -> str:
    """Whether `number` is in the set. Compilers warn of a test that the `extent` makes idle."""
    tests = []
    for low, high in numbers.intervals:
        sides = [f"{number} >= {literal(low)}"] if low > extent[0] else []
        if high < extent[1]:
            sides.append(f"{number} <= {literal(high)}")
        if not sides:
            return f"{literal(0)} == {literal(0)}"
        if low == high:
            tests.append(f"{number} == {literal(low)}")
        else:
            tests.append(sides[0] if len(sides) == 1 else f"({' && '.join(sides)})")
    return " || ".join(tests)
