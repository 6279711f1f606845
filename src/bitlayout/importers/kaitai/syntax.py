"""Kaitai's expression language, as far as its syntax."""

import re
from functools import cache, lru_cache
from typing import Any

from lark import Lark, LarkError, Tree

from bitlayout.schema import limits
from bitlayout.wording import shown

_GRAMMAR = r"""
type_use: path ["(" list ")"]
?test: either | either "?" test ":" test -> ternary
?either: both | either "or" both
?both: negation | both "and" negation
?negation: comparison | "not" negation -> negated
?comparison: bit_or | bit_or compare bit_or
!compare: "==" | "!=" | "<" | "<=" | ">" | ">="
!?bit_or: bit_xor | bit_or "|" bit_xor -> binary
!?bit_xor: bit_and | bit_xor "^" bit_and -> binary
!?bit_and: shift | bit_and "&" shift -> binary
!?shift: sum | shift ("<<" | ">>") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: signed | product ("*" | "/" | "%") signed -> binary
!?signed: postfix | ("-" | "+" | "~") signed -> unary
?postfix: atom
    | postfix "." NAME -> member
    | postfix "." NAME "(" list ")" -> method
    | postfix _CAST path ["[" "]"] ">" -> cast
    | postfix "[" test "]" -> element
?atom: "(" test ")"
    | "[" list "]" -> array
    | path
    | INTEGER -> integer
    | FLOAT -> float
    | STRING+ -> string
    | FORMATTED -> formatted
    | SIZE_OF path ">" -> size_of
list: (test ("," test)* ","?)?
path: "::"? NAME ("::" NAME)*

_CAST.2: /\.\s*as\s*</
SIZE_OF.2: /(bit)?sizeof\s*</
FORMATTED.2: /f"(\\.|[^"\\])*"/s
FLOAT.2: /(\d[\d_]*\.(\d+|(?!\w))|\.\d+)([eE][+-]?\d+)?|\d+[eE][+-]?\d+/
INTEGER: /0[xX][0-9a-fA-F_]+|0[bB][01_]+|0[oO][0-7_]+|\d[\d_]*/
STRING: /"(\\.|[^"\\])*"|'[^']*'/s
NAME: /[a-zA-Z_]\w*/
%ignore /\s+/
"""
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-7]+|.)", re.DOTALL)
_ESCAPED = dict(zip("abtnvfre", "\a\b\t\n\v\f\r\x1b", strict=True))


class Unsupported(ValueError):
    """Something that a layout can't say. It costs only the item that it is in."""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["test", "type_use"])


@lru_cache(maxsize=4096)
def _parsed(text: str, start: str) -> Tree[Any]:
    if len(text) > limits.EXPRESSION_LENGTH:
        raise Unsupported(f"it is longer than {limits.EXPRESSION_LENGTH:,} characters")
    try:
        return _parser().parse(text, start)
    except LarkError:
        raise Unsupported(f"{shown(text)} is not in Kaitai's syntax") from None


def expression(stated: object) -> Tree[Any]:
    """YAML has made a number, a bool or a list of some expressions already."""
    return _parsed(_spelt(stated), "test")


def _spelt(stated: object) -> str:
    if isinstance(stated, list):
        return f"[{', '.join(map(_spelt, stated))}]"
    return str(stated).lower() if isinstance(stated, bool) else str(stated)


def type_use(stated: object) -> tuple[list[str], list[Tree[Any]]]:
    """The path and the arguments of `outer::inner(a, b)`."""
    path, arguments = _parsed(str(stated), "type_use").children
    return names_in(path), list(arguments.children) if arguments else []


def names_in(path: Any) -> list[str]:
    return [str(name) for name in path.children]


def integer_of(token: str) -> int:
    digits = token.replace("_", "")
    return int(digits, 10 if digits.isdigit() else 0)


def string_of(token: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567" or len(code) > 1:
            return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))
        return _ESCAPED.get(code, code)

    return token[1:-1] if token[0] == "'" else _ESCAPE.sub(unescaped, token[1:-1])
