"""What the fixed and the varying reader both need to know of construct's classes."""

from typing import Any

import construct as c

from bitlayout.compiler.charsets import Charset
from bitlayout.errors import Problem

# The bits in one item of construct's stream: inside `Bitwise`, and outside it.
BIT, BYTE = 1, 8
_BEHAVIOUR = {"_parse", "_parsereport", "_build", "_decode", "_encode", "_validate"}


class Unsupported(Exception):
    def at(self, path: tuple[str, ...]) -> Problem:
        return Problem(".".join(path), f"can't be part of a layout: {self}")


class NamesARefusedMember(Unsupported):
    """That member has a problem already, and this adds nothing to it."""


def class_of(part: object) -> type:
    """A subclass counts as construct's own class, unless it reads or writes in its own way."""
    for kind in type(part).__mro__[:-1]:
        if kind.__module__.partition(".")[0] == "construct" or _BEHAVIOUR & vars(kind).keys():
            return kind
    return type(part)


def labels_of(enum: Any) -> dict[str, int]:
    """Of two labels for one number construct reads the last, and a layout the first."""
    labels = {str(label): int(number) for number, label in enum.decmapping.items()}
    return labels | {str(label): int(number) for label, number in enum.encmapping.items()}


def code_unit(encoding: str | None) -> int:
    try:
        return Charset(encoding).unit
    except LookupError:
        raise Unsupported(f"Python knows no text encoding {encoding!r}") from None


def is_nul_padded(part: Any, encoding: str) -> bool:
    """Whether it is the inside of a `PaddedString`."""
    return (
        class_of(part) is c.NullStripped
        and part.subcon is c.GreedyBytes
        and part.pad == bytes(code_unit(encoding))
    )
